"""One model server: whether it may be sent a chat, with which key, and how it is reached."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

import httpx

from ..errors import Passing, ToolLoopError
from ..network import client_for, is_loopback, origin, tls_context
from ..schemas import Json
from ..settings import Settings

PROBE_TIMEOUT_SECONDS = 10
DEFAULT_TIMEOUT_SECONDS = 600
SHORTEST_SECRET = 12
"""Local servers take dummy keys such as "ollama", which must not vanish from an answer."""


@dataclass(frozen=True)
class Quirks:
    """Where a vendor departs from its wire format. Each Json is added to what it is named after."""

    key_header: str = ""
    """Empty: a Bearer token."""
    headers: dict[str, str] = field(default_factory=dict)
    key_check: str = "/models"
    """A path that a wrong key cannot open, if there is one."""
    max_tokens: str = "max_tokens"
    thinking_on: Json = field(default_factory=lambda: {"chat_template_kwargs": {"enable_thinking": True}})
    thinking_off: Json = field(default_factory=lambda: {"chat_template_kwargs": {"enable_thinking": False}})
    foreign_reply: Json = field(default_factory=dict)
    foreign_call: Json = field(default_factory=dict)


class Server:
    """`key_variable` is given only for a vendor's own origin."""

    def __init__(
        self,
        url: str,
        settings: Settings,
        quirks: Quirks = Quirks(),
        key_variable: str = "",
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
    ) -> None:
        self.origin, self.url = origin(url), url.strip().rstrip("/")
        self.is_local, self.is_vendor = is_loopback(self.origin), bool(key_variable)
        if not (self.is_local or self.is_vendor or settings.allows_chats_with(self.origin)):
            raise ToolLoopError(
                f"{self.origin} is not a server that you have allowed, so nothing was sent. "
                "If you trust it, add it to the allowed servers in ToolLoop's settings."
            )
        self.quirks = quirks
        self._settings, self._variable, self._timeout = settings, key_variable, timeout

    def __repr__(self) -> str:
        return f"<Server {self.url}>"

    @property
    def _key(self) -> str:
        stored = self._settings.keys.get(self.origin)
        return stored.get_secret_value() if stored else os.environ.get(self._variable, "").strip()

    @property
    def secret(self) -> str:
        return self._key if len(self._key) >= SHORTEST_SECRET else ""

    @property
    def _headers(self) -> dict[str, str]:
        key, header = self._key, self.quirks.key_header
        if not (key.isascii() and key.isprintable()):
            raise ToolLoopError(f"The key in {self._variable} has stray characters. Paste it again.")
        signed = {header: key} if header else {"Authorization": f"Bearer {key}"}
        return {"Content-Type": "application/json"} | self.quirks.headers | (signed if key else {})

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def key_remedy(self) -> str:
        variable = f", or set {self._variable} before ComfyUI starts" if self._variable else ""
        return f"Add one for {self.origin} in ToolLoop's settings{variable}."

    async def ask(self, url: str, body: Json | None = None) -> httpx.Response:
        client, method = await client_for(self.origin), "POST" if body else "GET"
        with self._explaining_faults(PROBE_TIMEOUT_SECONDS):
            return await client.request(
                method, url, json=body, headers=self._headers, timeout=PROBE_TIMEOUT_SECONDS
            )

    async def probe(self, url: str, body: Json | None = None) -> Json:
        """Asks for facts that the server may not offer. Then they are empty."""
        with contextlib.suppress(ValueError, ToolLoopError):
            response = await self.ask(url, body)
            if response.is_success and isinstance(facts := response.json(), dict):
                return facts
        return {}

    @contextlib.asynccontextmanager
    async def post(self, path: str, body: str) -> AsyncIterator[httpx.Response]:
        client, content = await client_for(self.origin), body.encode("utf-8", "replace")
        timeout = httpx.Timeout(self._timeout, connect=PROBE_TIMEOUT_SECONDS, pool=None)
        sending = client.stream(
            "POST", self.url + path, content=content, headers=self._headers, timeout=timeout
        )
        with self._explaining_faults(self._timeout):
            async with sending as response:
                yield response

    def blocking_client(self) -> httpx.Client:
        """For a loopback server, where the caller cannot await."""
        return httpx.Client(
            headers=self._headers, trust_env=False, timeout=PROBE_TIMEOUT_SECONDS, verify=tls_context()
        )

    @contextlib.contextmanager
    def _explaining_faults(self, timeout: float) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            cause = f"Cannot connect to {self.origin}."
            if self.is_local:
                raise ToolLoopError(f"{cause} Start the server, or correct base_url.") from None
            raise Passing(f"{cause} Check your connection and proxy, or correct base_url.") from None
        except httpx.TimeoutException:
            raise ToolLoopError(
                f"{self.origin} was silent for {timeout:g} seconds. Check its log, or raise the timeout."
            ) from None
        except httpx.HTTPError as error:
            raise Passing(
                f"The reply from {self.origin} broke off ({type(error).__name__}). Check the server's log."
            ) from None
