"""Runs a graph on a ComfyUI through its HTTP API. Needs aiohttp, which ComfyUI brings."""

import asyncio
import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import aiohttp

from .graphs import Json, Node

ENDINGS = ("execution_success", "execution_error", "execution_interrupted")


@dataclass
class Run:
    events: list[Json] = field(default_factory=list)
    """Websocket messages, each with the `time` at which it came."""
    rejected: Json | None = None

    def of_type(self, kind: str) -> list[Json]:
        return [event["data"] for event in self.events if event["type"] == kind]

    @property
    def error(self) -> Json | None:
        return next(iter(self.of_type("execution_error")), None)

    def shown(self, node: Node, what: str = "text") -> list[Any]:
        """All that a preview or a saver put out, over every pass."""
        outputs = (
            event["output"] or {} for event in self.of_type("executed") if event["display_node"] == node.id
        )
        return [item for output in outputs for item in output.get(what, ())]


def run_graph(
    url: str, graph: Json, on_event: Callable[[Json], None] | None = None, timeout: float = 3600
) -> Run:
    return asyncio.run(asyncio.wait_for(_run_graph(url, graph, on_event), timeout))


async def _run_graph(url: str, graph: Json, on_event: Callable[[Json], None] | None) -> Run:
    run, client_id = Run(), uuid.uuid4().hex
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{url}/ws?clientId={client_id}", max_msg_size=0) as socket,
    ):
        async with session.post(f"{url}/prompt", json={"prompt": graph, "client_id": client_id}) as response:
            queued = await response.json()
        if not response.ok or queued.get("node_errors"):
            run.rejected = queued
        if not response.ok:
            return run
        async for message in socket:
            if message.type is aiohttp.WSMsgType.TEXT:
                event = json.loads(message.data) | {"time": time.perf_counter()}
                if event["data"].get("prompt_id") == queued["prompt_id"]:
                    run.events.append(event)
                    if on_event:
                        on_event(event)
                    if event["type"] in ENDINGS:
                        return run
    raise ConnectionError("ComfyUI stopped in mid-run.")
