"""Routes that only ComfyUI's own page can use. Its own check lets some foreign requests through."""

import contextlib
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from server import PromptServer

from ...toolloop import ToolLoopError

Handler = Callable[..., Awaitable[Any]]


def route(path: str, *, by_address_only: bool = False) -> Callable[[Handler], Handler]:
    """A POST whose JSON fields are the handler's arguments.

    Any site can point its own name at this machine, so `by_address_only` refuses host names.
    """

    def register(handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            if not _is_from_own_page(request):
                return _refusal(403, "Only ComfyUI's own page may ask this.")
            if by_address_only and not _is_address(request.url.host or ""):
                return _refusal(403, "Open ComfyUI by its IP address or as localhost to change this.")
            try:
                return web.json_response(await handler(**await request.json()))
            except ToolLoopError as error:
                return _refusal(422, str(error))
            except (ValueError, LookupError, TypeError, AttributeError):
                return _refusal(400, "The request is malformed.")

        PromptServer.instance.routes.post(f"/toolloop/{path}")(handle)
        return handler

    return register


def _refusal(status: int, why: str) -> web.Response:
    return web.json_response({"error": why}, status=status)


def _is_from_own_page(request: web.Request) -> bool:
    if request.content_type != "application/json":
        return False
    # A browser's own word holds behind a reverse proxy too, where Host may be rewritten.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return "Origin" not in request.headers or urlsplit(request.headers["Origin"]).netloc == request.host


def _is_address(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return host == "localhost"
