"""What the wire formats share. Each writes a request's body, and reads the stream that comes back."""

import asyncio
import contextlib
import json
from abc import abstractmethod
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass, field, replace

import httpx
from httpx_sse import EventSource

from ..chat import Usage
from ..errors import ToolLoopError
from ..events import Streamed
from ..network import run_state
from ..schemas import Json
from .base import Finished, Model, NativeCall, Noted, Piece, Request, Sent, Traits
from .faults import Fault, ParameterRefused, check_all_was_read
from .portable import turns_for, wire_name, without_unset
from .scrubbing import Scrubber
from .server import Server

_NEVER_DROPPED = {"model", "messages", "input", "system", "instructions", "stream", "tools", "options"}
_CONSTRAINTS = {"response_format", "format", "text", "output_config", "logprobs", "top_logprobs"}
_RENAMED = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


@dataclass
class _Known:
    """What a model's server has shown of itself since ComfyUI started."""

    refused: set[str] = field(default_factory=set)
    first_count: int = 0
    counts_tokens: bool = False
    """Some proxies report a made-up constant."""


_known: defaultdict[str, _Known] = defaultdict(_Known)


class ServedModel(Model):
    path: str
    required: frozenset[str] = frozenset()
    unknown_model_remedy = "Check its name against the server's list of models."

    def __init__(self, server: Server, name: str, parallel: int = 8, context_size: int = 0) -> None:
        self.server, self.name, self.parallel = server, name, parallel
        self._context_size = context_size
        self._source = f"{name} at {server.url}{self.path}"

    def __repr__(self) -> str:
        return f"<Model {self.name} at {self.server.url}>"

    @abstractmethod
    def _body(self, request: Request) -> Json:
        """None leaves a field out."""

    @abstractmethod
    def _read(self, response: httpx.Response, request: Request) -> AsyncGenerator[Piece, None]: ...

    async def _probe(self) -> Traits:
        return Traits()

    async def names(self) -> list[str]:
        """The models that the server offers."""
        return sorted(entry["id"] for entry in await self._listing("/models", "data"))

    async def check_key(self) -> None:
        if not self.server.quirks.key_check:
            raise ToolLoopError(
                f"{self.server.origin} checks a key only in a chat. Run a workflow to try it."
            )
        await self._listing(self.server.quirks.key_check, "data")

    async def _listing(self, path: str, field: str) -> list[Json]:
        response = await self.server.ask(self.server.url + path)
        if not response.is_success:
            raise Fault(self.server, response.status_code, response.text, response.headers).explained()
        with self._expecting_this_wire():
            listed: list[Json] = json.loads(self.server.without_key(response.text))[field]
            return listed

    async def traits(self) -> Traits:
        # Asked once a run: between runs, people swap the model behind a name.
        state, key = await run_state(), ("traits", self)
        if key not in state:
            state[key] = asyncio.ensure_future(self._probe())
        traits: Traits = await asyncio.shield(state[key])
        return replace(traits, window=self._context_size) if self._context_size else traits

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        await self.traits()
        request = replace(request, turns=tuple(turns_for(self._source, request.turns)))
        refused = set(_known[self._source].refused)
        while True:
            body = without_unset(self._body(request))
            notes = _adapt(body, refused)
            try:
                async with contextlib.aclosing(self._exchange(request, body)) as pieces:
                    for note in notes:
                        yield Noted(note)
                    async for piece in pieces:
                        yield piece
                return
            except ParameterRefused as refusal:
                refused.add(refusal.name)
                if refusal.is_for_good:
                    _known[self._source].refused.add(refusal.name)

    async def _exchange(self, request: Request, body: Json) -> AsyncGenerator[Piece, None]:
        text = json.dumps(body, ensure_ascii=False)
        yield Sent(text)
        real_names = {wire_name(tool.name): tool.name for tool in request.tools}
        scrub, tokens, called = Scrubber(self.server.secret), 0, False
        slots = (await run_state()).setdefault(("slots", self), asyncio.Semaphore(self.parallel))
        async with slots, self.server.post(self.path, text) as response:
            if not response.is_success:
                await response.aread()
                optional = body.keys() - _NEVER_DROPPED - _CONSTRAINTS - self.required
                fault = Fault(self.server, response.status_code, response.text, response.headers)
                raise fault.explained(self.name, self.unknown_model_remedy, request, optional)
            with self._expecting_this_wire():
                async with contextlib.aclosing(self._read(response, request)) as pieces:
                    async for piece in pieces:
                        _check_types(piece)
                        if isinstance(piece, NativeCall):
                            piece, called = replace(piece, name=real_names.get(piece.name, piece.name)), True
                        elif isinstance(piece, Usage):
                            tokens = piece.input_tokens
                        elif isinstance(piece, Finished) and self._counts_are_real(tokens):
                            check_all_was_read(self.server, request, tokens, called)
                        for clean in scrub(piece):
                            yield clean

    def _counts_are_real(self, tokens: int) -> bool:
        known = _known[self._source]
        known.first_count = known.first_count or tokens
        known.counts_tokens |= tokens not in (0, known.first_count)
        return known.counts_tokens and not self.server.is_vendor

    @contextlib.contextmanager
    def _expecting_this_wire(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ToolLoopError(
                f"{self.server.url} did not reply as a model server of this kind does. "
                "Check provider and base_url."
            ) from None

    async def _events(self, response: httpx.Response, request: Request) -> AsyncIterator[Json]:
        """The items of a server-sent stream. OpenAI's closing line comes as {"done": True}."""
        if "text/event-stream" not in response.headers.get("content-type", ""):
            self._item(await response.aread(), request)
            raise ValueError("not a stream")
        async for event in EventSource(response).aiter_sse():
            if data := event.data.strip():
                yield {"done": True} if data == "[DONE]" else self._item(data, request)

    def _item(self, line: str | bytes, request: Request) -> Json:
        """One item of a stream. Any of them can hold an error, under status 200."""
        item: Json = json.loads(line)
        is_error = item.get("error") or item.get("type") == "error"
        if error := item if is_error else (item.get("response") or {}).get("error"):
            fault = Fault(self.server, 200, json.dumps(error), {})
            raise fault.explained(self.name, self.unknown_model_remedy, request)
        return item


def _check_types(piece: Piece) -> None:
    """The wires pass on whatever JSON the server put in a field."""
    match piece:
        case Streamed(str(), str()) | NativeCall(str(), _, str()) | Usage(_, int(), int()):
            pass
        case Streamed() | NativeCall() | Usage():
            raise TypeError(piece)


def _adapt(body: Json, refused: set[str]) -> list[str]:
    notes = []
    for name in sorted(refused & body.keys()):
        value, other = body.pop(name), _RENAMED.get(name)
        if other and other not in refused:
            body[other] = value
        notes.append(
            f"The server refuses {name}, so it was " + (f"sent as {other}." if other in body else "left out.")
        )
    return notes
