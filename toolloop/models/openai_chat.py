"""OpenAI's chat completions, the wire format that most servers copy."""

import contextlib
import json
import re
import zlib
from collections.abc import AsyncGenerator, Callable

import httpx
from httpx_sse import EventSource

from ..chat import Usage
from ..errors import NoValidReply
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Odds, Piece, Request, Sent, Traits, Turn
from .server import ServedModel, wire_seed, without_unset


class OpenAiChat(ServedModel):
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
        )

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        body = json.dumps(self._body(request), ensure_ascii=False)
        yield Sent(body)
        calls, ending = _CallParts(), None
        async with self._post("/chat/completions", body, request) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                self._item(await response.aread(), request)
                raise ValueError("not a stream")
            async for event in EventSource(response).aiter_sse():
                if event.data.strip() == "[DONE]":
                    ending = ending or "stop"
                elif event.data.strip():
                    item = self._item(event.data, request)
                    if usage := item.get("usage"):
                        yield Usage(1, usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0))
                    for choice in item.get("choices") or ():
                        ending = choice.get("finish_reason") or ending
                        delta = choice.get("delta") or {}
                        calls.add(delta.get("tool_calls") or [])
                        for token in (choice.get("logprobs") or {}).get("content") or ():
                            yield odds_of(token)
                        reasoning = delta.get("reasoning_content") or delta.get("reasoning")
                        if (text := delta.get("content") or delta.get("refusal")) or reasoning:
                            yield Streamed(text or "", reasoning or "")
        if ending == "content_filter":
            raise NoValidReply(f"{self.server.origin} blocked the reply. Reword the prompt.")
        if ending:
            real_names = {_wire_name(tool.name): tool.name for tool in request.tools}
            for part in calls.parts:
                yield NativeCall(real_names.get(part["name"], part["name"]), part["arguments"], part["id"])
            yield Finished(ending == "length")

    def _body(self, request: Request) -> Json:
        sampling = request.sampling
        tools = [
            {"type": "function", "function": tool.definition | {"name": _wire_name(tool.name)}}
            for tool in request.tools
        ]
        is_openai = self.server.origin == "https://api.openai.com"
        body = {
            "model": self.name,
            "messages": [message(turn, _wire_name) for turn in request.turns],
            "stream": True,
            "stream_options": {"include_usage": True},
            "tools": tools or None,
            "temperature": sampling.temperature,
            "seed": wire_seed(sampling.seed),
            "max_completion_tokens" if is_openai else "max_tokens": sampling.max_tokens,
        }
        if sampling.thinking is not None and self.server.is_vendor:
            body["reasoning_effort"] = "medium" if sampling.thinking else "none"
        elif sampling.thinking is not None:
            body["chat_template_kwargs"] = {"enable_thinking": sampling.thinking}
        if request.constraint:
            schema = {"name": "reply", "schema": request.constraint.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.wants_odds:
            body |= {"logprobs": True, "top_logprobs": 20}
        return without_unset(body)


class LmStudio(OpenAiChat):
    """The same wire format, with LM Studio's own routes for loading and unloading."""

    @property
    def _models_url(self) -> str:
        return f"{self.server.origin}/api/v1/models"

    def _entries(self, listing: Json) -> list[Json]:
        return [
            entry
            for entry in listing.get("models", [])
            if self.name in (entry.get("key"), *(each["id"] for each in entry.get("loaded_instances", [])))
        ]

    async def _probe(self) -> Traits:
        entries = self._entries(await self.server.probe(self._models_url))
        return Traits(vision=entries[0].get("capabilities", {}).get("vision") if entries else None)

    async def memory_to_load(self) -> int:
        entries = self._entries(await self.server.probe(self._models_url)) if self.server.is_local else []
        return sum(entry.get("size_bytes", 0) for entry in entries if not entry.get("loaded_instances"))

    def unload(self) -> None:
        if not self.server.is_local:
            return
        with contextlib.suppress(httpx.HTTPError, ValueError), self.server.blocking_client() as client:
            for entry in self._entries(client.get(self._models_url).json()):
                for instance in entry.get("loaded_instances", []):
                    client.post(f"{self._models_url}/unload", json={"instance_id": instance["id"]})


class _CallParts:
    """Joins streamed fragments. Some servers give no index, or the same one to every call."""

    def __init__(self) -> None:
        self.parts: list[Json] = []
        self._by_index: dict[int | None, Json] = {}

    def add(self, fragments: list[Json]) -> None:
        for fragment in fragments:
            index, call_id = fragment.get("index"), fragment.get("id") or ""
            part = self._by_index.get(index)
            if part is None or (call_id and part["id"] and call_id != part["id"]):
                part = self._by_index[index] = {"id": call_id, "name": "", "arguments": ""}
                self.parts.append(part)
            function = fragment.get("function") or {}
            arguments = function.get("arguments") or ""
            part["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
            if function.get("name") != part["name"]:
                part["name"] += function.get("name") or ""


def odds_of(token: Json) -> Odds:
    return Odds({each["token"]: each["logprob"] for each in token.get("top_logprobs") or ()})


def _wire_name(name: str) -> str:
    """The API allows 64 ASCII letters, digits, _ and -. The checksum keeps changed names apart."""
    allowed = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    if allowed == name and len(name) <= 64:
        return name
    return f"{allowed[:55].strip('_') or 'tool'}_{zlib.crc32(name.encode()) % 16**4:04x}"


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
