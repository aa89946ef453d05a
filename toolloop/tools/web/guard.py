"""Requests to addresses that a model or a workflow chose: public ones only, and bounded."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import httpx

from ...errors import ToolError
from ...network import origin_of, tls_context
from ...settings import Settings

MOST_BYTES = 5_000_000
MOST_REDIRECTS = 5
TIMEOUT_SECONDS = 30.0
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; ToolLoop/0.1)", "Accept-Encoding": "gzip"}

# IPv6 ranges that wrap an IPv4 address, and old private ones that `is_global` lets through.
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_NEVER_PUBLIC = tuple(map(ipaddress.ip_network, ("::/96", "64:ff9b:1::/48", "2002::/16", "fec0::/10")))


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = ipaddress.IPv4Address(int(address) % 2**32)
    return address.is_global and not address.is_multicast and not any(address in n for n in _NEVER_PUBLIC)


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    kind: str
    charset: str | None
    data: bytes


@dataclass(frozen=True)
class Web:
    settings: Settings
    resolve: Callable[[str], Awaitable[list[str]]] = system_resolver
    timeout: float = TIMEOUT_SECONDS

    async def request(
        self, method: str, url: str, own_headers: dict[str, str] | None = None, **how: Any
    ) -> Page:
        """`own_headers` go to the origin of `url`, and to none that it redirects to."""
        try:
            transport = _Guard(self, httpx.URL(url), own_headers or {})
            return await asyncio.wait_for(_download(transport, method, url, how), self.timeout)
        except asyncio.TimeoutError:
            raise ToolError(f"The site took over {self.timeout:g} seconds. Try another.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            raise ToolError(f"The address cannot be reached ({type(error).__name__}). Check it.") from None

    async def checked_addresses(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise ToolError("Only http:// and https:// addresses can be read.")
        addresses = await self.resolve(url.raw_host.decode())
        if not all(is_public(each) or self.settings.lets_tools_reach(url, each) for each in addresses):
            raise ToolError(
                f"{origin_of(url)} is a private address, so it was not contacted. "
                "Only the user can allow it, under private addresses in ToolLoop's settings."
            )
        return addresses


class _Guard(httpx.AsyncHTTPTransport):
    """Sees each redirect too. It connects to the address that it checked, so DNS cannot change its mind."""

    def __init__(self, web: Web, first: httpx.URL, own_headers: dict[str, str]) -> None:
        no_reuse = httpx.Limits(max_keepalive_connections=0)  # Two names may share one address.
        super().__init__(verify=tls_context(), proxy=web.settings.web_proxy or None, limits=no_reuse)
        self._web, self._origin, self._own_headers = web, origin_of(first), own_headers

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, headers = request.url, request.headers.copy()
        addresses = await self._web.checked_addresses(url)
        if origin_of(url) == self._origin:
            headers.update(self._own_headers)
        extensions = {**request.extensions, "sni_hostname": url.raw_host.decode()}
        *others, last = (
            httpx.Request(
                request.method,
                url.copy_with(host=host),
                headers=headers,
                stream=request.stream,
                extensions=extensions,
            )
            for host in ([url.host] if self._web.settings.web_proxy else addresses)
        )
        for pinned in others:
            try:
                return await super().handle_async_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await super().handle_async_request(last)


async def _download(transport: _Guard, method: str, url: str, how: dict[str, Any]) -> Page:
    timeout = httpx.Timeout(None, connect=10)
    async with httpx.AsyncClient(transport=transport, headers=HEADERS, timeout=timeout) as client:
        request = client.build_request(method, url, **how)
        # By hand, since httpx would read a redirect's body whole, however large.
        for _ in range(MOST_REDIRECTS + 1):
            response = await client.send(request, stream=True)
            try:
                if not response.next_request:
                    return await _page(response)
                request = response.next_request
            finally:
                await response.aclose()
    raise ToolError(f"The address redirects over {MOST_REDIRECTS} times. Try another.")


async def _page(response: httpx.Response) -> Page:
    # One layer of gzip grows a chunk a thousandfold at most. Others have no such bound.
    if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity", ""):
        raise ToolError("The page is compressed in a way that was not asked for. Try another.")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > MOST_BYTES:
            raise ToolError(f"The page is over {MOST_BYTES / 1e6:g} MB. Try another.")
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Page(str(response.url), response.status_code, kind, response.charset_encoding, bytes(data))
