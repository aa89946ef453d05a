"""The base of every node: Cancel, live events, access to the graph, and errors that name it."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import comfy.utils
from comfy_api.latest import io

from ...toolloop import ToolLoopError, watching
from ...toolloop.errors import RunEnded
from ...toolloop.events import Status
from . import folders
from .expansion import Job
from .graph import PREFIX, Graph, running_graph
from .live import LiveView


@dataclass(frozen=True)
class Here:
    """Where a node runs. In a loop or a branch, `id` is that of a copy."""

    graph: Graph
    id: str

    @property
    def canvas_id(self) -> str:
        return self.graph.on_canvas(self.id)

    def progress(self) -> Callable[..., None]:
        """Returns a function that moves the node's bar, and says how far it is."""
        bar, show = comfy.utils.ProgressBar(1, self.id), LiveView(self.graph, self.id)

        def on_progress(done: int, total: int, latest: str = "") -> None:
            bar.update_absolute(done, total)
            show(Status(f"{done} of {total}. {latest}"))

        return on_progress


class Node(io.ComfyNode):
    """A subclass declares its schema below and writes `run`. Its docstring is its description."""

    title: ClassVar[str]
    group: ClassVar[str] = ""
    inputs: ClassVar[list[Any]] = []
    outputs: ClassVar[list[Any]] = []
    flags: ClassVar[dict[str, Any]] = {}

    @staticmethod
    async def run(here: Here, /, *arguments: Any, **inputs: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def __init_subclass__(cls) -> None:
        # ComfyUI asks for the schema many times a step, from a new subclass each time.
        if "title" in vars(cls) and "_schema" not in vars(cls):
            cls._schema = io.Schema(
                node_id=PREFIX + cls.__name__,
                display_name=cls.title,
                category=f"ToolLoop/{cls.group}".rstrip("/"),
                description=" ".join((cls.__doc__ or "").split()),
                inputs=cls.inputs,
                outputs=cls.outputs,
                hidden=[io.Hidden.unique_id],
                enable_expand=True,
                **cls.flags,
            )

    @classmethod
    def define_schema(cls) -> io.Schema:
        return cls._schema

    @classmethod
    def here(cls) -> Here:
        return Here(running_graph(), cls.hidden.unique_id)

    @classmethod
    async def execute(cls, **inputs: Any) -> io.NodeOutput:
        here = cls.here()
        # Widgets are optional, so that an API prompt may leave them out.
        wrap = (lambda value: [value]) if cls.flags.get("is_input_list") else (lambda value: value)
        defaults = {
            each.id: wrap(each.default) for each in cls.inputs if getattr(each, "default", None) is not None
        }

        async def work() -> tuple[Any, ...]:
            try:
                with watching(LiveView(here.graph, here.id)):
                    return await cls.run(here, **(defaults | inputs))
            except ToolLoopError as error:
                kind = RunEnded if isinstance(error, RunEnded) else ToolLoopError
                raise kind(f"{here.graph.label(here.id)}: {error}") from None

        return await Job(here.graph, here.id, work()).finish(len(cls.outputs))


class LiveNode(Node):
    """Reads the outside world, so whatever it feeds runs again at each queue."""

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        return uuid.uuid4().hex  # ComfyUI's usual NaN would make the history invalid JSON.


class SettingsNode(Node):
    """Runs again when the user's settings change."""

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        return folders.settings_revision()
