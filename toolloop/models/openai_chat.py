"""OpenAI's chat completions, the wire format that most servers copy."""

import json
from collections.abc import AsyncGenerator, Callable

import httpx

from ..chat import Echo, Usage
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Odds, Piece, Request, Traits, Turn
from .faults import blocked
from .portable import is_strict, wire_name, wire_seed
from .served import ServedModel

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")


class OpenAiChat(ServedModel):
    path = "/chat/completions"

    async def _probe(self) -> Traits:
        """llama.cpp drops tools without a word, so its own account of the model comes first."""
        if self.server.is_vendor:
            return Traits()
        facts = await self.server.probe(f"{self.server.url.removesuffix('/v1')}/props")
        if "chat_template" not in facts:
            return Traits()
        listed = (await self.server.probe(f"{self.server.url}/models")).get("data") or [{}]
        return Traits(
            native_tools=facts.get("chat_template_caps", {}).get("supports_tools"),
            vision=facts.get("modalities", {}).get("vision"),
            parameters=(listed[0].get("meta") or {}).get("n_params") if len(listed) == 1 else None,
            template=facts["chat_template"],
            window=facts.get("default_generation_settings", {}).get("n_ctx"),
        )

    def _body(self, request: Request) -> Json:
        sampling, quirks = request.sampling, self.server.quirks
        definitions = (tool.definition | {"name": wire_name(tool.name)} for tool in request.tools)
        body: Json = {
            "model": self.name,
            "messages": list(map(self._message, request.turns)),
            "stream": True,
            "stream_options": {"include_usage": True},
            "tools": [{"type": "function", "function": each} for each in definitions] or None,
            "temperature": sampling.temperature,
            "seed": wire_seed(sampling.seed),
            quirks.max_tokens: sampling.max_tokens,
        }
        if sampling.thinking is not None:
            body |= quirks.thinking_on if sampling.thinking else quirks.thinking_off
        if request.constraint:
            schema = request.constraint.schema
            named = {"name": "reply", "schema": schema, "strict": is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body | ({"logprobs": True, "top_logprobs": 20} if request.wants_odds else {})

    def _message(self, turn: Turn) -> Json:
        written, quirks = message(turn, wire_name), self.server.quirks
        if turn.role != "assistant":
            return written
        echo = turn.echo.data if turn.echo else {"reply": {}, "calls": {}}
        for call in written.get("tool_calls", ()):
            call |= echo["calls"].get(call["id"], quirks.foreign_call)
        return written | quirks.foreign_reply | dict(echo["reply"])

    async def _read(self, response: httpx.Response, request: Request) -> AsyncGenerator[Piece, None]:
        calls, ending = _CallParts(), None
        thoughts: Json = {}
        async for item in self._events(response, request):
            ending = ending or ("stop" if item.get("done") else None)
            if usage := item.get("usage"):
                yield Usage(1, usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0))
            for choice in item.get("choices") or ():
                ending = choice.get("finish_reason") or ending
                delta = choice.get("delta") or {}
                calls.add(delta.get("tool_calls") or [])
                for name in filter(delta.get, _REASONING_FIELDS):
                    thoughts[name] = thoughts[name] + delta[name] if name in thoughts else delta[name]
                for token in (choice.get("logprobs") or {}).get("content") or ():
                    yield odds_of(token)
                reasoning = delta.get("reasoning_content") or delta.get("reasoning")
                if (text := delta.get("content") or delta.get("refusal")) or reasoning:
                    yield Streamed(text or "", reasoning or "")
        if ending == "content_filter":
            raise blocked(self.server)
        if ending:
            for part in calls.parts:
                yield NativeCall(part["name"], part["arguments"], part["id"])
            yield Echo(self._source, {"reply": thoughts, "calls": calls.signatures})
            yield Finished(ending == "length")


class _CallParts:
    """Joins streamed fragments. Some servers give no index, or the same one to every call."""

    def __init__(self) -> None:
        self.parts: list[Json] = []
        self.signatures: dict[str, Json] = {}
        self._by_index: dict[int | None, Json] = {}

    def add(self, fragments: list[Json]) -> None:
        for fragment in fragments:
            index, call_id = fragment.get("index"), fragment.get("id") or ""
            part = self._by_index.get(index)
            if part is None or (call_id and part["id"] and call_id != part["id"]):
                part = self._by_index[index] = {"id": call_id, "name": "", "arguments": ""}
                self.parts.append(part)
                self.signatures[call_id] = {}
            if extra := fragment.get("extra_content"):
                self.signatures[part["id"]] = {"extra_content": extra}
            function = fragment.get("function") or {}
            arguments = function.get("arguments") or ""
            part["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
            if function.get("name") != part["name"]:
                part["name"] += function.get("name") or ""


def odds_of(token: Json) -> Odds:
    return Odds({each["token"]: each["logprob"] for each in token.get("top_logprobs") or ()})


def message(turn: Turn, rename: Callable[[str], str] = str) -> Json:
    if turn.role == "tool":
        return {"role": "tool", "tool_call_id": turn.calls[0].id, "content": turn.text}
    result: Json = {"role": turn.role, "content": turn.text}
    if turn.images:
        images = [{"type": "image_url", "image_url": {"url": each.data_url}} for each in turn.images]
        result["content"] = [*images, {"type": "text", "text": turn.text}]
    if turn.calls:
        result["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": rename(call.name), "arguments": call.arguments_json},
            }
            for call in turn.calls
        ]
    return result
