"""MCP sessions that outlive a run. ComfyUI closes each run's event loop, so they have their own."""

import asyncio
import atexit
import contextlib
import functools
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

from ...errors import ToolError
from ...extras import extra
from ...network import is_loopback
from .config import ServerConfig

T = TypeVar("T")

_sessions: dict[str, "Session"] = {}


def session_for(name: str, config: ServerConfig) -> "Session":
    extra("mcp.client.client")
    old = _sessions.get(name.casefold())
    if old is None or old.config != config:
        if old:
            asyncio.run_coroutine_threadsafe(old.close(), _loop())
        _sessions[name.casefold()] = Session(name, config)
    return _sessions[name.casefold()]


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    # On Windows only this kind of loop can start a process, and other packs change the default.
    loop: asyncio.AbstractEventLoop = getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)()
    threading.Thread(target=loop.run_forever, name="toolloop-mcp", daemon=True).start()
    atexit.register(_close_all)
    return loop


def _close_all() -> None:
    for closing in [asyncio.run_coroutine_threadsafe(each.close(), _loop()) for each in _sessions.values()]:
        with contextlib.suppress(Exception):
            closing.result(5)


class Session:
    """Connects when first used, and again after a crash. A call is never repeated: it may have run."""

    def __init__(self, name: str, config: ServerConfig) -> None:
        self._name, self.config = name, config
        self._holder: asyncio.Task[None] | None = None
        self._client: asyncio.Future[Any]

    @property
    def is_open(self) -> bool:
        return self._holder is not None

    async def use(self, work: Callable[[Any], Awaitable[T]], timeout: float) -> T:
        timed = asyncio.wait_for(self._use(work), timeout)
        try:
            return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(timed, _loop()))
        except Exception as error:
            cause = self.config.without_secrets(_cause(error, timeout))
            raise ToolError(f"The MCP server '{self._name}' failed: {cause}") from None

    async def _use(self, work: Callable[[Any], Awaitable[T]]) -> T:
        import mcp

        if self._holder is None or self._holder.done():
            self._client = asyncio.get_running_loop().create_future()
            self._holder = asyncio.ensure_future(self._hold(self._client))
        try:
            return await work(await asyncio.shield(self._client))
        except Exception as error:
            if getattr(error, "code", None) not in (mcp.types.INVALID_PARAMS, mcp.types.INTERNAL_ERROR):
                await self.close()
            raise

    async def close(self) -> None:
        holder, self._holder = self._holder, None
        if holder:
            holder.cancel()
            await asyncio.wait([holder])

    async def _hold(self, client: "asyncio.Future[Any]") -> None:
        """The SDK needs one task to both open and close a client."""
        try:
            async with self._connected() as connected:
                client.set_result(connected)
                await asyncio.Event().wait()
        except Exception as error:
            if not client.done():
                client.set_exception(error)

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator[Any]:
        import httpx2
        import mcp
        from mcp.client.streamable_http import streamable_http_client

        config = self.config
        async with contextlib.AsyncExitStack() as stack:
            if config.command:
                program = mcp.StdioServerParameters(
                    command=config.command, args=config.args, env=config.env, cwd=config.cwd
                )
                # ComfyUI replaces sys.stderr, and serves what is written to it.
                transport: Any = mcp.stdio_client(program, sys.__stderr__ or sys.stderr)
            else:
                http = httpx2.AsyncClient(
                    headers=config.headers, trust_env=not is_loopback(config.url), timeout=None
                )
                transport = streamable_http_client(
                    config.url, http_client=await stack.enter_async_context(http)
                )
            yield await stack.enter_async_context(mcp.Client(transport))


def _cause(error: BaseException, timeout: float) -> str:
    while inner := getattr(error, "exceptions", None):
        error = inner[0]
    if isinstance(error, asyncio.TimeoutError):
        return f"it gave no answer in {timeout:g} seconds. Try again, or raise the timeout."
    if isinstance(error, FileNotFoundError):
        return "its command was not found. Install that program, or give its full path."
    return f"{str(error).rstrip('.') or type(error).__name__}. Try again, or check the server's log."
