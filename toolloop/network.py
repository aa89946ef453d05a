"""HTTP clients and addresses. ComfyUI gives each run a new event loop, so clients are per loop."""

import asyncio
import contextlib
import functools
import ipaddress
import ssl
from collections.abc import AsyncGenerator
from typing import Any

import httpx

from .errors import ToolLoopError

_runs: dict[asyncio.AbstractEventLoop, tuple[dict[Any, Any], AsyncGenerator[None, None]]] = {}


async def run_state() -> dict[Any, Any]:
    """Storage that lasts as long as the running event loop. Clients in it are closed with it."""
    loop = asyncio.get_running_loop()
    if loop not in _runs:
        _runs[loop] = ({}, _until_shutdown(loop))
        await anext(_runs[loop][1])
    return _runs[loop][0]


async def _until_shutdown(loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None, None]:
    # A loop has no shutdown hook, but it does close the generators that are still open.
    try:
        yield
    finally:
        for value in _runs.pop(loop)[0].values():
            if isinstance(value, httpx.AsyncClient):
                await value.aclose()


@functools.cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # Reading the certificates is most of a client's cost.


async def client_for(url: str) -> httpx.AsyncClient:
    """Follows no redirects. Loopback skips the system's proxy, which would swallow the request."""
    state, proxied = await run_state(), not is_loopback(url)
    key = ("client", proxied)
    if key not in state:
        state[key] = httpx.AsyncClient(trust_env=proxied, verify=tls_context())
    client: httpx.AsyncClient = state[key]
    return client


@functools.lru_cache(256)
def is_loopback(url: str) -> bool:
    host = httpx.URL(url).host
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def origin(url: str) -> str:
    """Scheme, host and port: what a key or a permission is bound to."""
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.userinfo or parsed.query or parsed.fragment:
        raise ToolLoopError(
            "A server's address must not hold a user name, a key, '?' or '#'. Remove that part."
        )
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise ToolLoopError(f"'{url}' is not a server's address. Write it as http://host:port.")
    return origin_of(parsed)


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
