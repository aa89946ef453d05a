"""One model server: who may be sent a chat, with which key, and what its errors mean."""

import asyncio
import contextlib
import json
import os
import re
from abc import abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping

import httpx

from ..errors import ConstraintRefused, ContextOverflow, ImagesRefused, ToolLoopError, ToolsRefused
from ..network import client_for, is_loopback, origin, run_state, tls_context
from ..schemas import Json
from ..settings import Settings
from .base import Model, Request, Traits

PROBE_TIMEOUT_SECONDS = 10

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|tokens to keep|range of input length"
    r"|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"tool|function[ _]call|--jinja", re.IGNORECASE)
_NO_IMAGES = re.compile(r"image|vision|multimodal|mmproj", re.IGNORECASE)


class Server:
    """`key_variables` names the environment variable of each vendor, by the vendor's origin."""

    def __init__(self, url: str, settings: Settings, key_variables: Mapping[str, str]) -> None:
        self.origin = origin(url)
        self.url = url.strip().rstrip("/")
        self.is_local = is_loopback(self.origin)
        self.is_vendor = self.origin in key_variables
        if not (self.is_local or self.is_vendor or self.origin in settings.allowed_servers):
            raise ToolLoopError(
                f"{self.origin} is not a server that you have allowed, so nothing was sent. "
                f'If you trust it, add "allowed_servers": ["{self.origin}"] to {settings.place}.'
            )
        self._settings = settings
        self._variable = key_variables.get(self.origin, "")

    def __repr__(self) -> str:
        return f"<Server {self.url}>"

    @property
    def _key(self) -> str:
        stored = self._settings.keys.get(self.origin)
        return (stored.get_secret_value() if stored else os.environ.get(self._variable, "")).strip()

    @property
    def headers(self) -> dict[str, str]:
        key = self._key
        if not (key.isascii() and key.isprintable()):
            raise ToolLoopError(f"The key for {self.origin} has stray characters. Paste it again.")
        return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    async def probe(self, url: str, body: Json | None = None) -> Json:
        """Asks for facts that the server may not offer. Then they are empty."""
        client = await client_for(self.origin)
        with self._explaining_faults(), contextlib.suppress(ValueError, httpx.ReadTimeout):
            response = await client.request(
                "POST" if body else "GET",
                url,
                json=body,
                headers=self.headers,
                timeout=PROBE_TIMEOUT_SECONDS,
            )
            if response.is_success and isinstance(facts := response.json(), dict):
                return facts
        return {}

    @contextlib.asynccontextmanager
    async def post(self, url: str, body: str) -> AsyncIterator[httpx.Response]:
        client = await client_for(self.origin)
        content = body.encode("utf-8", "replace")
        with self._explaining_faults():
            async with client.stream("POST", url, content=content, headers=self.headers) as response:
                yield response

    def blocking_client(self) -> httpx.Client:
        """For a loopback server, where the caller cannot await."""
        return httpx.Client(
            headers=self.headers, trust_env=False, timeout=PROBE_TIMEOUT_SECONDS, verify=tls_context()
        )

    @contextlib.contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            remedy = "Start the server" if self.is_local else "Check your connection and proxy"
            raise ToolLoopError(f"Cannot connect to {self.origin}. {remedy}, or correct base_url.") from None
        except httpx.HTTPError as error:
            raise ToolLoopError(
                f"The reply from {self.origin} broke off ({type(error).__name__}). "
                "Check the server's log, then run again."
            ) from None

    def key_remedy(self) -> str:
        variable = f"Set {self._variable} before ComfyUI starts, or add" if self._variable else "Add"
        return f'{variable} "keys": {{"{self.origin}": "<your key>"}} to {self._settings.place}.'


class ServedModel(Model):
    """What the wire formats share."""

    unknown_model_remedy = "Check its name against the server's list of models."

    def __init__(self, server: Server, name: str, parallel: int) -> None:
        self.server = server
        self.name = name
        self.parallel = parallel

    def __repr__(self) -> str:
        return f"<Model {self.name} at {self.server.url}>"

    @abstractmethod
    async def _probe(self) -> Traits: ...

    async def traits(self) -> Traits:
        # Asked once a run: between runs, people swap the model behind a name.
        state, key = await run_state(), ("traits", self)
        if key not in state:
            state[key] = asyncio.ensure_future(self._probe())
        traits: Traits = await asyncio.shield(state[key])
        return traits

    @contextlib.asynccontextmanager
    async def _post(self, path: str, body: str, request: Request) -> AsyncIterator[httpx.Response]:
        slots = (await run_state()).setdefault(("slots", self), asyncio.Semaphore(self.parallel))
        async with slots, self.server.post(self.server.url + path, body) as response:
            if not response.is_success:
                await response.aread()
                raise self._failure(response.status_code, response.text, request)
            try:
                yield response
            except (ValueError, LookupError, TypeError, AttributeError):
                raise ToolLoopError(
                    f"{self.server.url} did not reply as a model server of this kind does. "
                    "Check provider and base_url."
                ) from None

    def _item(self, line: str | bytes, request: Request) -> Json:
        """One item of a stream. Any of them can hold an error, under status 200."""
        item: Json = json.loads(line)
        if item.get("error"):
            raise self._failure(200, json.dumps(item), request)
        return item

    def _failure(self, status: int, body: str, request: Request) -> ToolLoopError:
        said = self.server.without_key(_error_text(body))[:500].rstrip(".")
        cause = f"{self.server.origin} answered {status}: {said}."
        # The model may be called "…-tools" or "…-vision".
        about = re.sub(rf"(?<!\w){re.escape(self.name)}(?!\w)", "", said)
        bad_request = status in (400, 404, 422, 500, 501)
        if status in (401, 403):
            return ToolLoopError(f"{cause} It needs a valid key. {self.server.key_remedy()}")
        if _OVERFLOW.search(about):
            return ContextOverflow(
                f"{cause} The chat is too long for the model. Shorten it, or raise the context size."
            )
        if bad_request and request.tools and _NO_TOOLS.search(about) and "parsing" not in about:
            return ToolsRefused(cause)
        if bad_request and _NO_IMAGES.search(about) and any(turn.images for turn in request.turns):
            return ImagesRefused(cause)
        if status == 404 or re.search(r"model.*(not (be )?found|not exist)", about, re.IGNORECASE):
            if "model" not in about.lower():
                return ToolLoopError(f"{cause} Check base_url: OpenAI-style ones end in /v1.")
            return ToolLoopError(f"{cause} There is no model '{self.name}'. {self.unknown_model_remedy}")
        if bad_request and (request.constraint or request.wants_odds):
            return ConstraintRefused(cause)
        if 300 <= status < 400:
            return ToolLoopError(f"{cause} Redirects are not followed: put the new address in base_url.")
        if status in (402, 429):
            return ToolLoopError(f"{cause} Check your balance and rate limit, then run again.")
        return ToolLoopError(f"{cause} Check the model's settings and the server's log.")


def _error_text(body: str) -> str:
    try:
        error = json.loads(body)
    except ValueError:
        return " ".join(re.sub(r"<[^<>]*>", " ", body[:20_000]).split()) or "no reason given"
    while not isinstance(error, str):
        match error:
            case [first, *_] | {"error": first} | {"message": first} | {"detail": first}:
                error = first
            case _:
                return body
    return error


def without_unset(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def wire_seed(seed: int | None) -> int | None:
    """ComfyUI's seeds have 64 bits. Servers take 31, and some read -1 as "random"."""
    return None if seed is None else seed % (2**31 - 1)
