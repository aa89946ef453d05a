"""Ollama's own /api/chat. Its OpenAI-style route cannot set the context size or unload."""

import contextlib
import time
from collections.abc import AsyncGenerator, AsyncIterator

import httpx

from ..chat import Echo, Usage
from ..errors import ContextOverflow
from ..events import Streamed
from ..schemas import Json
from .base import Finished, NativeCall, Piece, Request, Traits, Turn
from .openai_chat import odds_of
from .portable import wire_seed, without_unset
from .served import ServedModel
from .server import PROBE_TIMEOUT_SECONDS

SMALLEST_WINDOW = 4096
LARGEST_UNKNOWN_WINDOW = 32768
REPLY_ALLOWANCE = 1024

# Ollama reloads a model whenever its window changes, so a window only ever grows.
_windows: dict[tuple[str, str], int] = {}


class Ollama(ServedModel):
    path = "/api/chat"
    required = frozenset({"truncate", "shift"})
    unknown_model_remedy = "Fetch it with `ollama pull`, or take a name from `ollama list`."
    _largest_window, _can_think = LARGEST_UNKNOWN_WINDOW, False

    async def names(self) -> list[str]:
        return sorted(entry["name"] for entry in await self._listing("/api/tags", "models"))

    async def check_key(self) -> None:
        await self.names()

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
            window=self._largest_window,
        )

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        """A request that is too long is sent again with a larger window, while there is one."""
        while True:
            try:
                async with contextlib.aclosing(super().stream(request)) as pieces:
                    async for piece in pieces:
                        yield piece
                return
            except ContextOverflow:
                if (window := self._window(1)) == self._window(window + 1):
                    raise

    async def _read(self, response: httpx.Response, request: Request) -> AsyncGenerator[Piece, None]:
        thinking = ""
        async for line in _lines(response):
            item = self._item(line, request)
            thinking += (item.get("message") or {}).get("thinking") or ""
            if item.get("done"):
                yield Echo(self._source, thinking)
            for piece in _pieces(item):
                yield piece

    def _window(self, tokens: int) -> int:
        if self._context_size:
            return self._context_size
        key = (self.server.url, self.name)
        window = max(_windows.get(key, SMALLEST_WINDOW), 1 << (tokens - 1).bit_length())
        _windows[key] = min(window, self._largest_window)
        return _windows[key]

    def _body(self, request: Request) -> Json:
        sampling = request.sampling
        needed = sum(len(turn.text.encode("utf-8", "replace")) // 4 for turn in request.turns)
        options = {
            "num_ctx": self._window(needed + (sampling.max_tokens or REPLY_ALLOWANCE)),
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
        return body | ({"logprobs": True, "top_logprobs": 20} if request.wants_odds else {})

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
    if rest.strip() and (rest.endswith(b"}") or not rest.startswith(b"{")):  # Or it was cut off.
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
    if turn.echo and turn.echo.data:
        result["thinking"] = turn.echo.data
    if turn.images:
        result["images"] = [each.jpeg_base64 for each in turn.images]
    if turn.role == "tool":
        result["tool_name"] = turn.calls[0].name
    elif turn.calls:
        result["tool_calls"] = [{"function": call.as_json()} for call in turn.calls]
    return result
