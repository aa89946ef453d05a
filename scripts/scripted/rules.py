"""What the hosted APIs refuse. Each function asserts the rules of one wire format."""

import itertools
import re
from collections.abc import Iterable, Mapping

from ..graphs import Json
from .streams import SIGNATURE


def _names(names: Iterable[str]) -> None:
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names), "a name breaks the pattern"


def _paired(asked: list[str], answered: list[str]) -> None:
    assert asked == answered, "each call needs its result"
    assert len(set(asked)) == len(asked), "ids must be unique"


def ollama(body: Json, headers: Mapping[str, str]) -> None:
    calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
    assert all(isinstance(call["function"]["arguments"], dict) for call in calls), "arguments are objects"


def chat_completions(body: Json, headers: Mapping[str, str]) -> None:
    calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
    _names(each["function"]["name"] for each in (*calls, *body.get("tools", ())))
    _paired(
        [call["id"] for call in calls], [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]
    )
    assert all(message["role"] != "system" for message in body["messages"][1:]), "one persona, first"
    assert body.get("seed", 0) < 2**63, "a number is too long"


def anthropic(body: Json, headers: Mapping[str, str]) -> None:
    assert headers.get("anthropic-version") and body.get("max_tokens"), "a required field is missing"
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "turns are out of order"
    blocks = [block for message in body["messages"] for block in message["content"]]
    calls = [block for block in blocks if block["type"] == "tool_use"]
    _names(
        itertools.chain(*((each["name"], each.get("id", "x")) for each in (*calls, *body.get("tools", ()))))
    )
    _paired([call["id"] for call in calls], [b["tool_use_id"] for b in blocks if b["type"] == "tool_result"])
    assert all(block["text"].strip() for block in blocks if block["type"] == "text"), "empty text"
    assert all(b["signature"] == SIGNATURE for b in blocks if b["type"] == "thinking"), "a bad signature"
    assert body.get("temperature", 0) <= 1, "a number is out of range"


def responses(body: Json, headers: Mapping[str, str]) -> None:
    def of_type(kind: str) -> list[Json]:
        return [item for item in body["input"] if item.get("type") == kind]

    _names(each["name"] for each in (*of_type("function_call"), *body.get("tools", ())))
    _paired(
        *([item["call_id"] for item in of_type(kind)] for kind in ("function_call", "function_call_output"))
    )
    assert all(item.get("encrypted_content") == SIGNATURE for item in of_type("reasoning")), "an unknown item"
