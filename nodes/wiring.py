"""Which nodes belong to which loop or tool, and the wirings that cannot work."""

from ..toolloop import ToolLoopError
from .host.graph import Graph

_CHAT_CARRIERS = ("LLM", "RunTools", "Agent", "Message")


def arguments_reaching(graph: Graph, tool: str) -> set[str]:
    """The Arguments that reach a Graph Tool's result without passing another Graph Tool."""
    branch = graph.upstream([tool], lambda node: node != tool and graph.is_a(node, "GraphTool"))
    return {node for node in branch if graph.is_a(node, "Argument")}


def tool_of(graph: Graph, argument: str) -> str:
    """The Graph Tool of a canvas Argument. A sub-agent's tools may read it too, but do not own it."""
    tools = [
        node
        for node in sorted(graph.downstream(argument))
        if graph.is_a(node, "GraphTool") and argument in arguments_reaching(graph, node)
    ]
    outermost = [tool for tool in tools if not graph.downstream(tool) & set(tools) - {tool}]
    if not outermost:
        raise ToolLoopError(
            f"{graph.label(argument)} belongs to no tool. Connect the end of its branch to a "
            "Graph Tool's result, and that Graph Tool to an LLM or Agent."
        )
    if len(outermost) > 1:
        raise ToolLoopError(
            f"{graph.label(argument)} feeds both {graph.label(outermost[0])} and "
            f"{graph.label(outermost[1])}. Give each tool Arguments of its own."
        )
    return outermost[0]


def is_template(graph: Graph, end: str) -> bool:
    """Whether this Loop End lies in another loop or in a tool's branch, so that only its copies run."""
    fed_by = graph.upstream([end])
    closed_starts = {graph.links(node)["flow"][0] for node in fed_by if graph.is_a(node, "LoopEnd")}
    on_canvas = set(map(graph.on_canvas, fed_by))
    return any(
        (graph.is_a(node, "LoopStart") and node not in closed_starts)
        or (graph.is_a(node, "Argument") and tool_of(graph, graph.on_canvas(node)) not in on_canvas)
        for node in fed_by
    )


def check_loop_has_one_end(graph: Graph, start: str) -> None:
    ends = [node for node, name, _ in graph.readers(start) if name == "flow" and graph.is_a(node, "LoopEnd")]
    if len(ends) != 1:
        raise ToolLoopError(f"Its flow goes to {len(ends)} Loop End nodes. Connect it to exactly one.")


def check_loop(graph: Graph, end: str) -> None:
    links = graph.links(end)
    start = links["flow"][0]
    if not graph.is_a(start, "LoopStart"):
        raise ToolLoopError("Its flow must come straight from Loop Start. Connect the two.")
    after = graph.downstream(end)
    body = graph.downstream(start) - after
    for node in sorted(after - {end}):
        for source, _ in graph.links(node).values():
            if source in body:
                raise ToolLoopError(
                    f"{graph.label(node)} comes after the loop but reads {graph.label(source)}, which is "
                    "inside it. Connect that output to a value of Loop End, and read it from there."
                )
    if "chat" in links:
        _check_chat_goes_round(graph, start, links["chat"][0])
    elif readers := [node for node, name, _ in graph.readers(start) if name == "chat"]:
        raise ToolLoopError(
            f"{graph.label(readers[0])} takes the loop's chat, but none comes back. "
            "Connect the chat of Run Tools, or of the last LLM, to this node's chat."
        )


def _check_chat_goes_round(graph: Graph, start: str, node: str) -> None:
    first_llm = None
    while any(graph.is_a(node, kind) for kind in _CHAT_CARRIERS):
        first_llm = node if graph.is_a(node, "LLM") else first_llm
        if "chat" not in graph.links(node):
            break
        node = graph.links(node)["chat"][0]
    is_root = any(graph.is_a(node, kind) for kind in _CHAT_CARRIERS)
    if first_llm and (is_root or start not in graph.upstream([node])):
        raise ToolLoopError(
            f"{graph.label(first_llm)} does not take its chat from Loop Start, so it would never see a "
            f"tool's result. Connect the chat of {graph.label(start)} to its chat."
        )
