"""Serves a script."""

import asyncio
import contextlib
import json
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any

from aiohttp import web

from ..graphs import Json
from ..processes import free_port
from . import rules, streams
from .lines import Fail, Line, Say

WIRES = {
    "/api/chat": (rules.ollama, streams.ollama),
    "/chat/completions": (rules.chat_completions, streams.chat_completions),
    "/messages": (rules.anthropic, streams.anthropic),
    "/responses": (rules.responses, streams.responses),
}


class ScriptedServer:
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests: list[Json] = []
        """The bodies of the chat requests."""
        self.seen: list[web.Request] = []
        self.pages: dict[str, Any] = {}
        """What to serve at other paths: JSON, a whole response, or a function from the body to either."""
        self.in_flight = self.most_in_flight = 0
        self.reply: Callable[[Json], Line] = lambda _: Fail(400, {"error": "the script has ended"})

    def script(self, *lines: Line) -> None:
        """One line for each request. The last one repeats."""
        first = len(self.requests)
        self.reply = lambda _: lines[min(len(self.requests) - first, len(lines)) - 1]

    async def handle(self, request: web.Request) -> web.StreamResponse:
        self.seen.append(request)
        body = await request.json() if request.can_read_body else {}
        if wire := next(filter(request.path.endswith, WIRES), None):
            self.requests.append(body)
            line = _broken_rule(wire, body, request) or self.reply(body)
        else:
            page = self.pages.get(request.path, Fail(404, "404 page not found"))
            page = page(body) if callable(page) else page
            if not isinstance(line := await page if asyncio.iscoroutine(page) else page, Fail):
                return line if isinstance(line, web.StreamResponse) else web.json_response(line)
        if isinstance(line, Fail):
            text = line.body if isinstance(line.body, str) else json.dumps(line.body)
            return web.Response(status=line.status, text=text, headers=line.headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            return await _stream(
                request, str(wire), Say(line) if isinstance(line, str) else line, len(self.requests)
            )
        finally:
            self.in_flight -= 1


def _broken_rule(wire: str, body: Json, request: web.Request) -> Fail | None:
    try:
        WIRES[wire][0](body, request.headers)
    except AssertionError as broken:
        return Fail(418, {"error": {"message": f"The request is invalid: {broken}"}})
    return None


async def _stream(request: web.Request, wire: str, say: Say, serial: int) -> web.StreamResponse:
    await asyncio.sleep(say.wait)
    response = web.StreamResponse()
    response.content_type = "application/x-ndjson" if wire == "/api/chat" else "text/event-stream"
    await response.prepare(request)
    with contextlib.suppress(ConnectionError):
        for number, item in enumerate(WIRES[wire][1](say, serial)):
            line = json.dumps(
                item | ({"sequence_number": number} if wire == "/responses" else {}), ensure_ascii=False
            )
            named = f"event: {item['type']}\n" if "type" in item else ""
            data = (f"{line}\n" if wire == "/api/chat" else f"{named}data: {line}\n\n").encode()
            # In mid-character too, if it is not ASCII.
            for piece in re.split(rb"(?<=[\x80-\xff])", data) if say.bytewise else [data]:
                await response.write(piece)
                await asyncio.sleep(say.pause)
        if say.ending and wire == "/chat/completions":
            await response.write(b"data: [DONE]\n\n")
    return response


@contextlib.contextmanager
def scripted_server() -> Iterator[ScriptedServer]:
    server, loop = ScriptedServer(), asyncio.new_event_loop()
    application = web.Application(client_max_size=2**26)
    application.router.add_route("*", "/{path:.*}", server.handle)
    runner = web.AppRunner(application, handler_cancellation=True, shutdown_timeout=0.1)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        asyncio.run_coroutine_threadsafe(web.TCPSite(runner, "127.0.0.1", server.port).start(), loop).result()
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
