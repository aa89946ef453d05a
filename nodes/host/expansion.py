"""Lets ordinary async code await a piece of the graph.

A node's work is a Job. When the work awaits `run_copy`, the node expands into Rounds. Each Round
hands ComfyUI the copies that the work waits for, and the next wakes the work with their results.
So a loop is a `for` loop, and a branch of the canvas is a tool like any other.
"""

import asyncio
import itertools
from collections import ChainMap
from collections.abc import Coroutine, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import comfy.model_management
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker, is_link
from comfy_execution.utils import get_executing_context

from . import failures, progress
from .graph import PREFIX, Graph, Link

MOST_OUTPUTS = 8
CANCEL_POLL_SECONDS = 0.05
SKIP = ExecutionBlocker(None)
"""As an output, it makes ComfyUI skip the nodes that it feeds."""

_serial = itertools.count()
_job: ContextVar["Job"] = ContextVar("job")


class Box:
    """Carries a value in a node's inputs. ComfyUI would cache by it, or take a list for a link."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unbox(box: Any) -> Any:
    if not isinstance(box, Box):
        raise ValueError("This node is for ToolLoop's own use. Remove it from the workflow.")
    return box.content


@dataclass
class Outcome:
    values: dict[str, dict[int, Any]]
    """For each wanted link, its items by position in the list. Skipped items are absent."""
    errors: list[str] = field(default_factory=list)


@dataclass
class _Order:
    nodes: dict[str, Any]
    wanted: Mapping[str, Link]
    outcome: Outcome
    done: "asyncio.Future[None]"


async def run_copy(
    owner: str,
    section: set[str],
    given: Mapping[str, list[list[Any]]],
    wanted: Mapping[str, Link],
    *,
    as_tool: bool = False,
) -> Outcome:
    """Runs a copy of `section`, in which the nodes in `given` put out the given lists.

    The other `wanted` links are stretched to the length of the first, as ComfyUI does with lists.
    """
    job = _job.get()
    graph, prefix = job.graph, _new_id() + "."
    ids = {node: f"{prefix}{index}" for index, node in enumerate(sorted(section))}

    def moved(value: Any) -> Any:
        return [ids[value[0]], value[1]] if is_link(value) and value[0] in ids else value

    nodes = {}
    for node, copy in ids.items():
        if node in given:
            nodes[copy] = _node(PREFIX + "Emit", graph.on_canvas(node), values=Box(given[node]))
        else:
            inputs = {name: moved(value) for name, value in graph.inputs(node).items()}
            nodes[copy] = _node(graph.class_type(node), graph.on_canvas(node)) | {"inputs": inputs}
    scope = ChainMap(
        {graph.on_canvas(node): copy for node, copy in ids.items()}, dict(graph.scopes.get(owner, {}))
    )
    graph.scopes |= dict.fromkeys(nodes, scope)
    outcome = Outcome({name: {} for name in wanted})
    graph.depths |= dict.fromkeys(nodes, job.depth + as_tool)
    if as_tool:
        failures.catch(graph, nodes, outcome.errors)
    links = {name: moved(link) for name, link in wanted.items()}
    await job.order(_Order(nodes, links, outcome, asyncio.get_running_loop().create_future()))
    return outcome


def _new_id() -> str:
    return f"{progress.COPY_MARK}{next(_serial)}"


def _node(class_type: str, shown_as: str, **inputs: Any) -> dict[str, Any]:
    wired = {name: value for name, value in inputs.items() if value is not None}
    return {"class_type": class_type, "override_display_id": shown_as, "inputs": wired}


class Job:
    def __init__(self, graph: Graph, node: str, work: Coroutine[Any, Any, tuple[Any, ...]]) -> None:
        self.graph, self.depth = graph, graph.depths.get(node, 0)
        self._shown_as = graph.on_canvas(node)
        self._waiting: list[_Order] = []
        self._running: list[_Order] = []
        self._woken = asyncio.Event()
        self._batches = 0
        token = _job.set(self)
        self._task = asyncio.ensure_future(work)
        _job.reset(token)
        self._task.add_done_callback(lambda _: self._woken.set())

    async def order(self, order: _Order) -> None:
        self._waiting.append(order)
        self._woken.set()
        await order.done

    async def finish(self, outputs: int) -> io.NodeOutput:
        """The work's results, or an expansion that will end in them."""
        if await self._advance():
            results = self._task.result()
            return io.NodeOutput(*results, *[None] * (outputs - len(results)))
        progress.blame_canvas_nodes()
        # ComfyUI walks, and in places recurses over, nested expansions. Rounds in growing
        # batches keep the nesting to the square root of their number.
        self._batches += 1
        nodes: dict[str, Any] = {}
        after = None
        for last in [False] * self._batches + [True]:
            node = _new_id()
            nodes[node] = _node(PREFIX + "Round", self._shown_as, job=Box((self, last)), after=after)
            after = [node, 0]
        return io.NodeOutput(*([node, slot] for slot in range(outputs)), expand=nodes)

    async def round(self) -> io.NodeOutput:
        if await self._advance():
            return io.NodeOutput(*[None] * MOST_OUTPUTS)
        self._running, self._waiting = self._waiting, []
        nodes: dict[str, Any] = {}
        after = None
        for order in self._running:
            nodes |= order.nodes
            first = next(iter(order.wanted.values()))
            for name, link in order.wanted.items():
                node, into = _new_id(), Box(order.outcome.values[name])
                nodes[node] = _node(
                    PREFIX + "Collect", self._shown_as, value=link, along=first, into=into, after=after
                )
                after = [node, 0]
        # Last, because ComfyUI spills a link that holds a list over the outputs after it.
        return io.NodeOutput(*[None] * (MOST_OUTPUTS - 1), after, expand=nodes)

    async def _advance(self) -> bool:
        """Lets the work go on until it is done, which gives True, or waits for the graph."""
        if self._batches:
            progress.forget_copies()
        for order in self._running:
            if not order.done.done():
                order.done.set_result(None)
        self._running = []
        while not (self._task.done() or self._waiting):
            self._woken.clear()
            # Cancel only sets a flag, so someone has to look.
            timer = asyncio.get_running_loop().call_later(CANCEL_POLL_SECONDS, self._woken.set)
            await self._woken.wait()
            timer.cancel()
            if comfy.model_management.processing_interrupted():
                self._task.cancel()
                raise comfy.model_management.InterruptProcessingException
        return self._task.done()


def _internal(name: str, inputs: list[Any], outputs: list[Any], **flags: Any) -> io.Schema:
    return io.Schema(
        PREFIX + name, category="ToolLoop/internal", inputs=inputs, outputs=outputs, is_dev_only=True, **flags
    )


def _private(name: str, **options: Any) -> Any:
    return io.AnyType.Input(name, tooltip="Set by ToolLoop.", **options)


# A raw link makes a node wait for another, even for one that is skipped.
_AFTER = _private("after", optional=True, raw_link=True)


class Emit(io.ComfyNode):
    """Stands in for Loop Start or an Argument."""

    @classmethod
    def define_schema(cls) -> io.Schema:
        return _internal(
            "Emit",
            [_private("values")],
            [io.AnyType.Output(is_output_list=True) for _ in range(MOST_OUTPUTS)],
        )

    @classmethod
    def execute(cls, values: Box) -> io.NodeOutput:
        return io.NodeOutput(*_unbox(values))


class Collect(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _internal(
            "Collect", [_private("value"), _private("along"), _private("into"), _AFTER], [io.AnyType.Output()]
        )

    @classmethod
    def execute(cls, value: Any, into: Box, **_: Any) -> io.NodeOutput:
        _unbox(into)[get_executing_context().list_index] = value
        return io.NodeOutput(None)


class Round(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return _internal(
            "Round",
            [_private("job"), _AFTER],
            [io.AnyType.Output() for _ in range(MOST_OUTPUTS)],
            enable_expand=True,
        )

    @classmethod
    async def execute(cls, job: Box, **_: Any) -> io.NodeOutput:
        work, last = _unbox(job)
        return await (work.finish(MOST_OUTPUTS) if last else work.round())


NODES = [Emit, Collect, Round]
