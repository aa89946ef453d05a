"""OpenAI's Responses API, the only one on which its newer models reason and call tools together."""

from collections.abc import AsyncGenerator

import httpx

from ..chat import Echo, Usage
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Piece, Request, Turn
from .faults import blocked
from .portable import is_strict, replayed, wire_name
from .served import ServedModel

_REASONING = {True: {"effort": "medium", "summary": "auto"}, False: {"effort": "none"}, None: None}


class OpenAiResponses(ServedModel):
    path = "/responses"
    required = frozenset({"store"})

    def _body(self, request: Request) -> Json:
        sampling, schema = request.sampling, request.constraint and request.constraint.schema
        tools = [
            {"type": "function", **tool.definition, "name": wire_name(tool.name), "strict": False}
            for tool in request.tools
        ]
        answer = {"type": "json_schema", "name": "reply", "schema": schema, "strict": is_strict(schema)}
        return {
            "model": self.name,
            "input": [item for turn in request.turns for item in _items(turn)],
            "stream": True,
            "store": False,  # The chat stays on the user's machine, so its reasoning must come along.
            "include": ["reasoning.encrypted_content"],
            "tools": tools or None,
            "temperature": sampling.temperature,
            "max_output_tokens": sampling.max_tokens,
            "reasoning": _REASONING[sampling.thinking],
            "text": {"format": answer} if schema else None,
        }

    async def _read(self, response: httpx.Response, request: Request) -> AsyncGenerator[Piece, None]:
        items: list[Json] = []
        async for event in self._events(response, request):
            match event.get("type"):
                case "response.output_text.delta" | "response.refusal.delta":
                    yield Streamed(event["delta"])
                case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                    yield Streamed(reasoning=event["delta"])
                case "response.output_item.done":
                    items.append(event["item"])
                case "response.completed" | "response.incomplete":
                    ended, usage = event["response"], event["response"].get("usage") or {}
                    reason = (ended.get("incomplete_details") or {}).get("reason")
                    if reason == "content_filter":
                        raise blocked(self.server)
                    for item in items:
                        if item["type"] == "function_call":
                            yield NativeCall(
                                item["name"], item["arguments"] or "{" * bool(reason), item["call_id"]
                            )
                    yield Echo(self._source, items)
                    yield Usage(1, usage.get("input_tokens", 0), usage.get("output_tokens", 0))
                    yield Finished(bool(reason))


def _items(turn: Turn) -> list[Json]:
    if turn.role == "tool":
        return [{"type": "function_call_output", "call_id": turn.calls[0].id, "output": turn.text}]
    images = [{"type": "input_image", "image_url": each.data_url, "detail": "auto"} for each in turn.images]
    content = [*images, {"type": "input_text", "text": turn.text}] if images else turn.text
    calls = {
        call.id: {
            "type": "function_call",
            "call_id": call.id,
            "name": wire_name(call.name),
            "arguments": call.arguments_json,
        }
        for call in turn.calls
    }
    return replayed(turn, [{"role": turn.role, "content": content}] if content else [], calls, "call_id")
