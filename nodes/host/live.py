"""Sends a node's events to the page that queued the run, and keeps them for a page that reloads."""

import asyncio
import itertools
from collections import deque
from dataclasses import dataclass, field

from comfy_execution.utils import get_executing_context
from server import PromptServer

from ...toolloop import Result, ToolLoopError
from ...toolloop.events import Asking, Event, Requested, Status, Streamed
from ...toolloop.schemas import Json
from ...toolloop.trace import step_as_json
from .graph import Graph
from .http import route

EVENT = "toolloop.live"
STREAM_INTERVAL_SECONDS = 0.05
LONGEST_SHOWN = 4000
MOST_IMAGES_SHOWN = 8
MOST_STEPS_KEPT = 4000
MOST_REQUEST_CHARACTERS_KEPT = 20_000_000

_serial = itertools.count(1)


@dataclass
class _Trace:
    prompt_id: str = ""
    canvas: Json = field(default_factory=dict)
    steps: deque[Json] = field(default_factory=lambda: deque(maxlen=MOST_STEPS_KEPT))
    requests: dict[int, str] = field(default_factory=dict)
    request_characters: int = 0

    def keep_request(self, text: str) -> int:
        self.requests[number := next(_serial)] = text
        self.request_characters += len(text)
        while self.request_characters > MOST_REQUEST_CHARACTERS_KEPT and len(self.requests) > 1:
            self.request_characters -= len(self.requests.pop(next(iter(self.requests))))
        return number


_latest = [_Trace()]


@route("trace")
async def _trace() -> Json:
    trace = _latest[0]
    return {"prompt_id": trace.prompt_id, "prompt": trace.canvas, "steps": list(trace.steps)}


@route("request")
async def _request(number: int) -> str:
    if number not in _latest[0].requests:
        raise ToolLoopError("This request is no longer kept.")
    return _latest[0].requests[number]


class LiveView:
    """Streamed text is sent in batches, since the page redraws for each message."""

    def __init__(self, graph: Graph, node: str) -> None:
        context, self._graph = get_executing_context(), graph
        self._address = {
            "prompt_id": context.prompt_id,
            "node": graph.on_canvas(node),
            "title": graph.title(node),
            "item": context.list_index or 0,
            "depth": graph.depths.get(node, 0),
        }
        self._unsent: list[Streamed] = []
        self._asked: Json = {}

    def __call__(self, event: Event) -> None:
        match event:
            case Streamed():
                if not self._unsent:
                    asyncio.get_running_loop().call_later(STREAM_INTERVAL_SECONDS, self._flush)
                self._unsent.append(event)
            case Status(text):
                self._send({"type": "status", "text": text})
            case Asking(step, mode):
                self._unsent, self._asked = [], {"step": step}
                self._send({"type": "asking", "step": step, "mode": mode})
            case Requested(text):
                self._asked["request"] = self._trace.keep_request(text)
            case Result():
                shown = {
                    "pictures": [image.thumbnail_url for image in event.images[:MOST_IMAGES_SHOWN]],
                    "inner": [],
                }
                text = event.text if event.is_answer else event.text[:LONGEST_SHOWN]
                self._keep(step_as_json(event) | shown | {"text": text})
            case _:
                self._unsent = []  # The whole reply replaces the streamed text.
                self._keep(step_as_json(event) | self._asked)

    @property
    def _trace(self) -> _Trace:
        if _latest[0].prompt_id != self._address["prompt_id"]:
            _latest[0] = _Trace(self._address["prompt_id"], dict(self._graph.canvas))
        return _latest[0]

    def _keep(self, step: Json) -> None:
        step = self._address | step | {"serial": next(_serial)}
        self._trace.steps.append(step)
        self._send(step)

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if unsent:
            text, reasoning = (
                "".join(each.text for each in unsent),
                "".join(each.reasoning for each in unsent),
            )
            self._send({"type": "streamed", "text": text, "reasoning": reasoning})

    def _send(self, message: Json) -> None:
        server = PromptServer.instance
        if server.client_id is not None:  # With no id, ComfyUI would send it to everyone.
            server.send_sync(EVENT, self._address | message, server.client_id)
