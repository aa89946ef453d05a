"""Sends a node's events to the page that queued the run."""

import asyncio
from typing import Any

from comfy_execution.utils import get_executing_context
from server import PromptServer

from ...toolloop.events import Asking, Event, Status, Streamed
from ...toolloop.trace import step_as_json

EVENT = "toolloop.live"
STREAM_INTERVAL_SECONDS = 0.05
LONGEST_SHOWN = 4000


class LiveView:
    """Streamed text is sent in batches, since the page redraws for each message."""

    def __init__(self, canvas_node: str) -> None:
        context = get_executing_context()
        self._address = {"prompt_id": context.prompt_id, "node": canvas_node, "item": context.list_index or 0}
        self._unsent: list[Streamed] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Streamed):
            if not self._unsent:
                asyncio.get_running_loop().call_later(STREAM_INTERVAL_SECONDS, self._flush)
            self._unsent.append(event)
        elif isinstance(event, Status):
            self._send({"type": "status", "text": event.text})
        else:
            self._unsent = []  # What comes now replaces the streamed text.
            if isinstance(event, Asking):
                self._send({"type": "asking", "step": event.step, "mode": event.mode})
            else:
                step = step_as_json(event)
                self._send(
                    step | {"text": step["text"][:LONGEST_SHOWN]} if step["type"] == "result" else step
                )

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if unsent:
            text, reasoning = (
                "".join(each.text for each in unsent),
                "".join(each.reasoning for each in unsent),
            )
            self._send({"type": "streamed", "text": text, "reasoning": reasoning})

    def _send(self, message: dict[str, Any]) -> None:
        server = PromptServer.instance
        if server.client_id is not None:  # With no id, ComfyUI would send it to everyone.
            server.send_sync(EVENT, self._address | message, server.client_id)
