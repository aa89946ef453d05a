"""Ollama's own /api/chat. Its OpenAI-style route cannot set the context size or unload."""

import contextlib
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator

import httpx

from ..chat import Usage
from ..errors import ContextOverflow
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Piece, Request, Sent, Traits, Turn
from .openai_chat import odds_of
from .server import PROBE_TIMEOUT_SECONDS, ServedModel, Server, wire_seed, without_unset

SMALLEST_WINDOW = 4096
LARGEST_UNKNOWN_WINDOW = 32768
REPLY_ALLOWANCE = 1024

# Ollama reloads a model whenever its window changes, so a window only ever grows.
_windows: dict[tuple[str, str], int] = {}


class Ollama(ServedModel):
    def __init__(self, server: Server, name: str, parallel: int, context_size: int = 0) -> None:
        super().__init__(server, name, parallel)
        self.unknown_model_remedy = f"Run `ollama pull {name}`, or take a name from `ollama list`."
        self._context_size = context_size
        self._largest_window = LARGEST_UNKNOWN_WINDOW
        self._can_think = False

    async def _probe(self) -> Traits:
        facts = await self.server.probe(f"{self.server.url}/api/show", {"model": self.name})
        info, can = facts.get("model_info") or {}, facts.get("capabilities")
        family = info.get("general.architecture", "")
        self._largest_window = info.get(f"{family}.context_length", LARGEST_UNKNOWN_WINDOW)
        self._can_think = "thinking" in (can or ())
        return Traits(
            native_tools=None if can is None else "tools" in can,
            vision=None if can is None else "vision" in can,
            parameters=info.get("general.parameter_count"),
            template=facts.get("template", ""),
        )

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        await self.traits()
        needed = sum(len(turn.text.encode()) // 4 for turn in request.turns)
        window = self._window(needed + (request.sampling.max_tokens or REPLY_ALLOWANCE))
        while True:
            body = json.dumps(self._body(request, window), ensure_ascii=False)
            yield Sent(body)
            try:
                async with self._post("/api/chat", body, request) as response:
                    async for line in _lines(response):
                        for piece in _pieces(self._item(line, request)):
                            yield piece
                return
            except ContextOverflow:
                if self._window(window + 1) == window:
                    raise
                window = self._window(window + 1)

    def _window(self, tokens: int) -> int:
        if self._context_size:
            return self._context_size
        key = (self.server.url, self.name)
        window = max(_windows.get(key, SMALLEST_WINDOW), 1 << (tokens - 1).bit_length())
        _windows[key] = min(window, self._largest_window)
        return _windows[key]

    def _body(self, request: Request, window: int) -> Json:
        sampling = request.sampling
        options = {
            "num_ctx": window,
            "temperature": sampling.temperature,
            "num_predict": sampling.max_tokens,
            "seed": wire_seed(sampling.seed),
        }
        body = {
            "model": self.name,
            "messages": [_message(turn) for turn in request.turns],
            "tools": [{"type": "function", "function": t.definition} for t in request.tools] or None,
            "format": request.constraint.schema if request.constraint else None,
            "think": sampling.thinking if self._can_think else None,
            "options": without_unset(options),
            # Or Ollama drops the oldest turns without a word, the question among them.
            "truncate": False,
            "shift": False,
        }
        return without_unset(body | ({"logprobs": True, "top_logprobs": 20} if request.wants_odds else {}))

    def _own(self, listing: Json) -> list[Json]:
        names = (self.name.lower(), f"{self.name.lower()}:latest")
        return [entry for entry in listing.get("models") or () if entry["name"].lower() in names]

    async def memory_to_load(self) -> int:
        if not self.server.is_local or self._own(await self.server.probe(f"{self.server.url}/api/ps")):
            return 0
        installed = self._own(await self.server.probe(f"{self.server.url}/api/tags"))
        return sum(entry.get("size", 0) for entry in installed)

    def unload(self) -> None:
        if not self.server.is_local:
            return
        deadline = time.monotonic() + PROBE_TIMEOUT_SECONDS
        with contextlib.suppress(httpx.HTTPError, ValueError), self.server.blocking_client() as client:
            if self._own(client.get(f"{self.server.url}/api/ps").json()):
                client.post(f"{self.server.url}/api/generate", json={"model": self.name, "keep_alive": 0})
            # Ollama answers before the memory is free.
            while time.monotonic() < deadline and self._own(client.get(f"{self.server.url}/api/ps").json()):
                time.sleep(0.05)


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx's own line reader also splits at U+2028, which JSON strings may hold."""
    rest = b""
    async for data in response.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield line
    if rest.strip():
        yield rest


def _pieces(item: Json) -> list[Piece]:
    said = item.get("message") or {}
    pieces: list[Piece] = [odds_of(token) for token in item.get("logprobs") or ()]
    if said.get("content") or said.get("thinking"):
        pieces.append(Streamed(said.get("content") or "", said.get("thinking") or ""))
    for call in said.get("tool_calls") or ():
        function = call["function"]
        pieces.append(NativeCall(function["name"], function.get("arguments"), call.get("id", "")))
    if item.get("done"):
        pieces.append(Usage(1, item.get("prompt_eval_count", 0), item.get("eval_count", 0)))
        pieces.append(Finished(item.get("done_reason") == "length"))
    return pieces


def _message(turn: Turn) -> Json:
    result: Json = {"role": turn.role, "content": turn.text}
    if turn.images:
        result["images"] = [each.jpeg_base64 for each in turn.images]
    if turn.role == "tool":
        result["tool_name"] = turn.calls[0].name
    elif turn.calls:
        result["tool_calls"] = [{"function": call.as_json()} for call in turn.calls]
    return result
