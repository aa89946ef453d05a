"""Loop Start and Loop End. Every pass is a copy of the body, so a loop never runs half from cache."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

from comfy_api.latest import io

from ..toolloop import Chat, Reply, ToolLoopError
from ..toolloop.agent import out_of_steps
from ..toolloop.events import Status, report
from . import wiring
from .agent import ANSWER_OUTPUT, IMAGES_OUTPUT
from .host.expansion import SKIP, run_copy
from .host.graph import Link, digest
from .host.node import Here, Node
from .host.tensors import tensors
from .sockets import ChatSocket, FlowSocket
from .widgets import MAX_STEPS

VALUES = ("value", "value_2", "value_3")
_NOT_RUN = {"optional": True, "lazy": True, "raw_link": True}


@dataclass(frozen=True)
class Item:
    """One item of a list on its way round the loop."""

    max_steps: int
    first_chat: Chat
    chat: Chat
    values: tuple[Any, ...]
    finished: bool | None = None
    """None while it still loops."""

    def start_outputs(self, step: int, has_until: bool) -> tuple[Any, ...]:
        closing = step == self.max_steps and not has_until
        return None, replace(self.chat, closing=closing), step, *self.values

    def after_pass(self, step: int, wired: dict[str, Link], arrived: dict[str, Any]) -> "Item":
        """What is wired but has not arrived was skipped, as the readers of `answer` are in mid-turn."""
        if "chat" in wired and "chat" not in arrived:
            raise ToolLoopError(
                "The nodes that feed its chat were skipped. An LLM's answer is skipped while it calls "
                "tools, so connect the chat from Run Tools instead."
            )
        chat: Chat = arrived.get("chat", self.chat)
        is_last = step == self.max_steps
        if not chat.closing:
            chat.check_calls_ran()
        if is_last and (chat.pending or chat.mid_turn):
            raise out_of_steps(chat, self.max_steps)
        is_done = not chat.mid_turn and bool(arrived.get("until", "until" not in wired))
        return replace(
            self,
            chat=replace(chat, closing=False),
            values=tuple(arrived.get(name, old) for name, old in zip(VALUES, self.values, strict=True)),
            finished=is_done if is_done or is_last else None,
        )

    def end_outputs(self) -> list[list[Any]]:
        answers = (s.text for s in reversed(self.chat.steps) if isinstance(s, Reply) and not s.calls)
        images = tensors(self.chat.images_made_since(self.first_chat))
        values = ([SKIP if value is None else value] for value in self.values)
        return [[next(answers, SKIP)], [self.chat], images, [self.finished], *values]


class LoopStart(Node):
    """Opens a loop. The nodes between it and Loop End run once a step."""

    title = "Loop Start"
    inputs = [
        MAX_STEPS,
        ChatSocket.Input("chat", optional=True, tooltip="A chat to go on with. Unconnected: a new one."),
        *(io.AnyType.Input(name, optional=True, tooltip="Any value, for the first step.") for name in VALUES),
    ]
    outputs = [
        FlowSocket.Output("flow", tooltip="Connect to Loop End."),
        ChatSocket.Output("chat", tooltip="The chat so far, for the LLM."),
        io.Int.Output("step", tooltip="Counts from 1."),
        *(io.AnyType.Output(name, tooltip="What Loop End got in the step before.") for name in VALUES),
    ]
    flags = {"not_idempotent": True, "search_aliases": ["while", "repeat"]}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return len(cls.here().graph.readers(cls.here().canvas_id))

    @staticmethod
    async def run(here: Here, /, max_steps: int, chat: Chat = Chat(), **values: Any) -> tuple[Any, ...]:
        wiring.check_loop_has_one_end(here.graph, here.canvas_id)
        if not 1 <= max_steps <= MAX_STEPS.max:
            raise ToolLoopError(f"max_steps is {max_steps}. Give a number from 1 to {MAX_STEPS.max}.")
        item = Item(max_steps, chat, chat, tuple(map(values.get, VALUES)))
        return item, *[SKIP] * (len(LoopStart.outputs) - 1)  # The body runs only as copies.


class LoopEnd(Node):
    """Observe: goes round again while there are results for the model to read, or until `until` is true."""

    title = "Loop End"
    inputs = [
        FlowSocket.Input("flow", lazy=True, raw_link=True, tooltip="From Loop Start."),
        ChatSocket.Input("chat", tooltip="From Run Tools.", **_NOT_RUN),
        io.Boolean.Input("until", force_input=True, tooltip="If connected, repeats until true.", **_NOT_RUN),
        *(io.AnyType.Input(name, tooltip="Any value, for the next step.", **_NOT_RUN) for name in VALUES),
    ]
    outputs = [
        io.String.Output("answer", is_output_list=True, tooltip=ANSWER_OUTPUT.tooltip),
        ChatSocket.Output("chat", is_output_list=True, tooltip="The whole chat."),
        IMAGES_OUTPUT,
        io.Boolean.Output("finished", is_output_list=True, tooltip="False if `until` never became true."),
        *(io.AnyType.Output(name, is_output_list=True, tooltip="Its last value.") for name in VALUES),
    ]
    flags = {"is_output_node": True, "not_idempotent": True, "search_aliases": ["observe"]}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        graph, end = cls.here().graph, cls.here().canvas_id
        start = graph.links(end)["flow"][0]
        # With who reads the body, so that a new wrong wire is not hidden by the cache.
        readers = [graph.readers(node) for node in sorted(graph.downstream(start) - graph.downstream(end))]
        return digest(graph.side_fingerprint(end, {start}), readers)

    @staticmethod
    async def run(here: Here, /, **_: Any) -> tuple[Any, ...]:
        graph, wired = here.graph, here.graph.links(here.id)
        wiring.check_loop(graph, here.canvas_id)
        items = [] if wiring.is_template(graph, here.id) else await _loop(here, wired.pop("flow"), wired)
        outputs = [item.end_outputs() if item else _SKIPPED for item in items] or [_SKIPPED]
        return tuple(list(itertools.chain(*column)) or [SKIP] for column in zip(*outputs, strict=True))


_SKIPPED = [[] if output is IMAGES_OUTPUT else [SKIP] for output in LoopEnd.outputs]


async def _loop(here: Here, flow: Link, wired: dict[str, Link]) -> list[Item | None]:
    """An item is None if it was skipped before the loop."""
    started = (await run_copy(here.id, set(), {}, {"flow": flow})).values["flow"]
    items: list[Item | None] = [started.get(index) for index in range(max(started, default=-1) + 1)]
    body = here.graph.section(here.id, {flow[0]})
    # The chat comes first, as the list that the others are stretched to. Unwired, `step` serves.
    wanted = {"chat": wired["chat"]} if "chat" in wired else {"step": [flow[0], 2]}
    wanted |= wired
    for step in itertools.count(1):
        looping = {index: item for index, item in enumerate(items) if item and item.finished is None}
        if not looping:
            break
        report(Status(f"Step {step}"))
        # Skipping an item at Loop Start spares it the whole body.
        rows = [
            looping[index].start_outputs(step, "until" in wired) if index in looping else _RESTING
            for index in range(len(items))
        ]
        given = {flow[0]: [list(column) for column in zip(*rows, strict=True)]}
        arrived = (await run_copy(here.id, body, given, wanted)).values
        shortest = max([len(items), *(index + 1 for index in next(iter(arrived.values())))])
        for index in range(len(items), max(itertools.chain([0], *arrived.values())) + 1):
            # A list has begun inside the body. Its items share all that came before.
            items.append(items[-1])
            if index - 1 in looping:
                looping[index] = looping[index - 1]
        for index, item in looping.items():
            items[index] = item.after_pass(step, wired, _at(index, arrived, shortest))
    report(Status(f"Ended after step {step - 1}"))
    return items


def _at(index: int, arrived: dict[str, dict[int, Any]], shortest: int) -> dict[str, Any]:
    """One item's share. Every list is at least `shortest` long, and past its end repeats its last."""
    positions = {name: index if index in got else min(index, shortest - 1) for name, got in arrived.items()}
    return {name: arrived[name][at] for name, at in positions.items() if at in arrived[name]}


_RESTING = (SKIP,) * len(LoopStart.outputs)

NODES = [LoopStart, LoopEnd]
