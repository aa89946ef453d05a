"""Anthropic's Messages API."""

from collections.abc import AsyncGenerator
from urllib.parse import quote

import httpx

from ..chat import Echo, Usage
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Piece, Request, Traits, Turn
from .faults import blocked
from .portable import replayed, wire_name
from .served import ServedModel

UNKNOWN_MAX_TOKENS = 8192
SMALLEST_THINKING_BUDGET = 1024
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


class Anthropic(ServedModel):
    path = "/messages"
    required = frozenset({"max_tokens"})
    _max_tokens, _thinks_adaptively = UNKNOWN_MAX_TOKENS, True

    async def _probe(self) -> Traits:
        facts = await self.server.probe(f"{self.server.url}/models/{quote(self.name, safe='')}")
        can = facts.get("capabilities") or {}
        self._max_tokens = facts.get("max_tokens") or UNKNOWN_MAX_TOKENS
        kinds = can.get("thinking", {}).get("types", {})
        self._thinks_adaptively = kinds.get("adaptive", {}).get("supported", True)
        return Traits(
            vision=can.get("image_input", {}).get("supported"), window=facts.get("max_input_tokens")
        )

    def _body(self, request: Request) -> Json:
        sampling, constraint = request.sampling, request.constraint
        limit = min(sampling.max_tokens or self._max_tokens, self._max_tokens)
        budget = {"type": "enabled", "budget_tokens": max(limit // 2, SMALLEST_THINKING_BUDGET)}
        thinking = {
            True: {"type": "adaptive"} if self._thinks_adaptively else budget,
            False: {"type": "disabled"},
        }
        messages: list[Json] = []
        for turn in request.turns:
            role = "assistant" if turn.role == "assistant" else "user"
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += _blocks(turn)
            elif turn.role != "system":
                messages.append({"role": role, "content": _blocks(turn)})
        tools = [
            {
                "name": wire_name(t.name),
                "description": t.description,
                "input_schema": t.definition["parameters"],
            }
            for t in request.tools
        ]
        return {
            "model": self.name,
            "system": next((turn.text for turn in request.turns if turn.role == "system"), None),
            "messages": messages,
            "stream": True,
            "max_tokens": limit,
            "tools": tools or None,
            "cache_control": {"type": "ephemeral"} if tools else None,  # A loop sends its start again.
            "temperature": None
            if sampling.temperature is None or sampling.thinking
            else min(sampling.temperature, 1),
            "thinking": None if sampling.thinking is None else thinking[sampling.thinking],
            "output_config": constraint and {"format": {"type": "json_schema", "schema": constraint.schema}},
        }

    async def _read(self, response: httpx.Response, request: Request) -> AsyncGenerator[Piece, None]:
        blocks: dict[int, Json] = {}
        counts, ending = dict[str, int](), None
        async for event in self._events(response, request):
            usage = (event.get("message") or event).get("usage") or {}
            counts |= {name: count for name, count in usage.items() if count}
            match event["type"]:
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    block, delta = blocks[event["index"]], event["delta"]
                    for name in filter(delta.get, _DELTA_FIELDS):
                        block[name] = block.get(name, "") + delta[name]
                    yield Streamed(delta.get("text", ""), delta.get("thinking", ""))
                case "message_delta":
                    ending = event["delta"].get("stop_reason")
                case "message_stop" if ending == "refusal":
                    raise blocked(self.server)
                case "message_stop":
                    cut_off = ending in ("max_tokens", "model_context_window_exceeded")
                    for block in blocks.values():
                        if block["type"] == "tool_use":
                            arguments = block.pop("partial_json", "{" if cut_off else block["input"])
                            yield NativeCall(block["name"], arguments, block["id"])
                    yield Echo(self._source, [each for each in blocks.values() if each.get("text") != ""])
                    yield Usage(
                        1, sum(counts.get(name, 0) for name in _INPUT_COUNTS), counts.get("output_tokens", 0)
                    )
                    yield Finished(cut_off)


def _blocks(turn: Turn) -> list[Json]:
    if turn.role == "tool":
        return [{"type": "tool_result", "tool_use_id": turn.calls[0].id, "content": turn.text}]
    sources = (
        {"type": "base64", "media_type": "image/jpeg", "data": each.jpeg_base64} for each in turn.images
    )
    said: list[Json] = [{"type": "image", "source": source} for source in sources]
    if turn.text.strip():
        said.append({"type": "text", "text": turn.text})
    calls = {
        call.id: {"type": "tool_use", "id": call.id, "name": wire_name(call.name), "input": call.arguments}
        for call in turn.calls
    }
    return replayed(turn, said, calls, "id")
