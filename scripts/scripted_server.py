"""A loopback server that plays a model from a script, in OpenAI's wire format and in Ollama's."""

import asyncio
import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from .graphs import Json
from .processes import free_port

CHUNK = 7


@dataclass
class Say:
    text: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    reasoning: str = ""
    ending: str | None = "stop"
    """None cuts the stream off."""
    wait: float = 0
    pause: float = 0
    """Between chunks."""
    odds: dict[str, float] = field(default_factory=dict)


@dataclass
class Fail:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


Line = str | Say | Fail


def call(name: str, /, **arguments: Any) -> Say:
    return Say(calls=[(name, arguments)])


class ScriptedServer:
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests: list[Json] = []
        """The bodies of the chat requests."""
        self.seen: list[web.Request] = []
        self.pages: dict[str, Any] = {}
        """JSON to serve at other paths, or a function from the request's body to that."""
        self.in_flight = self.most_in_flight = 0
        self.reply: Callable[[Json], Line] = lambda _: Fail(400, {"error": "the script has ended"})

    def script(self, *lines: Line) -> None:
        """One line for each request. The last one repeats."""
        first = len(self.requests)
        self.reply = lambda _: lines[min(len(self.requests) - first, len(lines)) - 1]

    async def handle(self, request: web.Request) -> web.StreamResponse:
        self.seen.append(request)
        body = await request.json() if request.can_read_body else {}
        if request.path.endswith(("/chat/completions", "/api/chat")):
            self.requests.append(body)
            line = self.reply(body)
        else:
            page = self.pages.get(request.path, Fail(404, "404 page not found"))
            line = page(body) if callable(page) else page
            if not isinstance(line, Fail):
                return web.json_response(line)
        if isinstance(line, Fail):
            text = line.body if isinstance(line.body, str) else json.dumps(line.body)
            return web.Response(status=line.status, text=text, headers=line.headers)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            return await _stream(request, Say(line) if isinstance(line, str) else line)
        finally:
            self.in_flight -= 1


async def _stream(request: web.Request, say: Say) -> web.StreamResponse:
    await asyncio.sleep(say.wait)
    is_ollama = request.path.endswith("/api/chat")
    response = web.StreamResponse()
    response.content_type = "application/x-ndjson" if is_ollama else "text/event-stream"
    await response.prepare(request)
    with contextlib.suppress(ConnectionError):
        for item in _ollama_items(say) if is_ollama else _openai_items(say):
            line = json.dumps(item, ensure_ascii=False)
            await response.write((f"{line}\n" if is_ollama else f"data: {line}\n\n").encode())
            await asyncio.sleep(say.pause)
        if say.ending and not is_ollama:
            await response.write(b"data: [DONE]\n\n")
    return response


def _chunks(text: str) -> list[str]:
    return [text[start : start + CHUNK] for start in range(0, len(text), CHUNK)]


def _logprobs(say: Say) -> list[Json]:
    return [{"top_logprobs": [{"token": token, "logprob": odds} for token, odds in say.odds.items()]}]


def _openai_items(say: Say) -> Iterator[Json]:
    deltas: list[Json] = [{"reasoning_content": chunk} for chunk in _chunks(say.reasoning)]
    deltas += [{"content": chunk} for chunk in _chunks(say.text)]
    for index, (name, arguments) in enumerate(say.calls):
        deltas.append({"tool_calls": [{"index": index, "id": f"call_{index}", "function": {"name": name}}]})
        for chunk in _chunks(arguments if isinstance(arguments, str) else json.dumps(arguments)):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": chunk}}]})
    yield {"choices": [{"delta": {"role": "assistant"}, "logprobs": {"content": _logprobs(say)}}]}
    yield from ({"choices": [{"delta": delta}]} for delta in deltas)
    if say.ending:
        yield {"choices": [{"delta": {}, "finish_reason": say.ending}]}
        yield {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 5}}


def _ollama_items(say: Say) -> Iterator[Json]:
    yield {"message": {"thinking": say.reasoning}, "logprobs": _logprobs(say)}
    yield from ({"message": {"content": chunk}} for chunk in _chunks(say.text))
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in say.calls]
    yield {"message": {"tool_calls": calls}}
    if say.ending:
        yield {"done": True, "done_reason": say.ending, "prompt_eval_count": 11, "eval_count": 5}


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
