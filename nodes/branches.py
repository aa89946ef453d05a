"""Branches of the canvas that a model runs: as a tool, or as the route that it chooses."""

import asyncio
import contextlib
import json
from typing import Any

from comfy_api.latest import io

from ..toolloop import Chat, Model, Output, Picture, Tool, ToolError, ToolLoopError
from ..toolloop.routing import choose_route, routes_in
from . import wiring
from .host.expansion import SKIP, run_copy
from .host.graph import digest, running_graph
from .host.node import Here, Node
from .host.tensors import is_image, pictures, tensors
from .parameters import TYPES, Parameter, parameter
from .tools import TOOLS_OUTPUT
from .widgets import MODEL, choice, line, text

ROUTES = tuple(f"route_{number}" for number in range(1, 7))


class Argument(Node):
    """A value that the model fills in when it calls a Graph Tool. Connect it to any input."""

    title, group = "Argument", "tools"
    inputs = [
        line("name", "What the model calls this value.", "prompt"),
        line("description", "Tells the model what to put here."),
        choice("type", "auto: the type of the input that it feeds.", ["auto", *TYPES], advanced=True),
        line("default", "Used when the model leaves it out. Empty: the model must give it."),
        line("min", "The smallest number allowed. Empty: that of the input it feeds.", advanced=True),
        line("max", "The largest number allowed. Empty: that of the input it feeds.", advanced=True),
    ]
    outputs = [io.AnyType.Output("value", tooltip="The model's value, at each call.")]
    flags = {"not_idempotent": True}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        return digest(sorted(cls.here().graph.downstream(cls.here().canvas_id)))

    @staticmethod
    async def run(here: Here, /, **_: Any) -> tuple[Any, ...]:
        wiring.tool_of(here.graph, here.canvas_id)
        return (SKIP,)  # The branch runs only as copies, one for each call.


class GraphTool(Node):
    """Makes a tool of any branch of the graph, from its Arguments to this node's result."""

    title, group = "Graph Tool", "tools"
    inputs = [
        io.AnyType.Input(
            "result", lazy=True, raw_link=True, tooltip="What the tool returns: text, a number or images."
        ),
        line("name", "What the model calls this tool.", "make_image"),
        text("description", "Tells the model what the tool does and when to use it."),
    ]
    outputs = [TOOLS_OUTPUT]
    flags = {"not_idempotent": True}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        graph, tool = cls.here().graph, cls.here().canvas_id
        return graph.side_fingerprint(tool, wiring.arguments_reaching(graph, tool))

    @staticmethod
    async def run(here: Here, /, name: str, description: str, **_: Any) -> tuple[Any, ...]:
        if not name.strip():
            raise ToolLoopError("It has no name. Give it one that the model will understand.")
        node = here.id
        parameters = list(_parameters(node).values())
        by_name = {each.name: each.schema for each in parameters}
        if len(by_name) < len(parameters):
            raise ToolLoopError("Two of its Arguments have the same name. Rename one.")
        schema = {
            "properties": by_name,
            "required": [each.name for each in parameters if each.default is None],
        }
        images = [each.name for each in parameters if each.is_image]
        return ((Tool(name.strip(), description, schema, lambda arguments: _call(node, arguments), images),),)


def _parameters(tool: str) -> dict[str, Parameter]:
    graph = running_graph()
    arguments = sorted(wiring.arguments_reaching(graph, tool), key=lambda node: (len(node), node))
    for argument in arguments:
        wiring.tool_of(graph, graph.on_canvas(argument))
    return {node: parameter(graph, graph.on_canvas(node)) for node in arguments}


async def _call(tool: str, arguments: dict[str, Any]) -> Output:
    # The graph is read at each call: a cached tool outlives the ids of the run that made it.
    graph, given = running_graph(), {}
    for node, each in _parameters(tool).items():
        value = each.for_branch(arguments)
        given[node] = [tensors([value]) if isinstance(value, Picture) else [value]]
    branch = graph.section(tool, set(given))
    outcome = await run_copy(tool, branch, given, {"result": graph.links(tool)["result"]}, as_tool=True)
    if outcome.errors or not outcome.values["result"]:
        raise ToolError(outcome.errors[0] if outcome.errors else "The tool gave no result.")
    results = [value for _, value in sorted(outcome.values["result"].items())]
    images = tuple(picture for value in results if is_image(value) for picture in pictures(value))
    return Output("\n".join(_as_text(value) for value in results if not is_image(value)), images)


def _as_text(value: Any) -> str:
    if isinstance(value, Chat):
        return value.answer or ""
    with contextlib.suppress(TypeError, ValueError):
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "Done."


class Route(Node):
    """The model picks one of the connected branches, and only that one runs."""

    title = "Route"
    inputs = [
        MODEL,
        text("prompt", "The request to find a branch for."),
        text(
            "routes",
            "One line for each branch, in the order of the sockets: a name, a colon, and when to take it.",
            "photo: realistic pictures\ndrawing: cartoons and illustrations",
        ),
        *(
            io.AnyType.Input(
                name, optional=True, lazy=True, raw_link=True, tooltip=f"The branch for line {number}."
            )
            for number, name in enumerate(ROUTES, 1)
        ),
    ]
    outputs = [
        io.AnyType.Output("value", is_output_list=True, tooltip="What the chosen branch gave."),
        io.String.Output("route", is_output_list=True, tooltip="The chosen branch's name."),
    ]
    flags = {"is_input_list": True, "search_aliases": ["switch", "classify"]}

    @staticmethod
    async def run(
        here: Here, /, model: list[Model], prompt: list[str], routes: list[str], **_: Any
    ) -> tuple[Any, ...]:
        described, wired = routes_in(routes[0]), here.graph.links(here.id)
        connected = [name for name in ROUTES if name in wired]
        if connected != list(ROUTES[: len(described)]) or len(described) > len(ROUTES):
            raise ToolLoopError(
                f"'routes' has {len(described)} lines, but the connected sockets are: "
                f"{', '.join(connected) or 'none'}. "
                f"Connect one socket for each line, from route_1 on, {len(ROUTES)} at most."
            )
        chosen = await asyncio.gather(*(choose_route(model[0], each, described) for each in prompt))
        links = {
            name: wired[socket] for name, socket in zip(described, connected, strict=True) if name in chosen
        }
        branches = (await run_copy(here.id, set(), {}, links)).values
        if len(chosen) == 1:
            return list(branches[chosen[0]].values()) or [SKIP], chosen
        # Each prompt of a list takes its own item from its branch, or the last if that is shorter.
        ends = {name: max(items, default=0) for name, items in branches.items()}
        return [branches[name].get(min(index, ends[name]), SKIP) for index, name in enumerate(chosen)], chosen


NODES = [Argument, GraphTool, Route]
