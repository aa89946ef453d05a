"""query_graph and find_paths: a knowledge graph's answers, in short sentences."""

import re
from collections.abc import Sequence
from typing import Any

from ..chat import Chat
from ..tools.tool import Output, Tool, text_parameters
from .graph import Edge, KnowledgeGraph, Reader
from .walking import Chain, along, between, guided

MOST_CHAINS = 8
MOST_NEIGHBOURS = 30
_PARAMETERS = {
    "properties": {
        "entity": {"type": "string", "description": "The name of the person or thing to start from."},
        "relations": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Relations to follow, in order.",
        },
    },
    "required": ["entity"],
}


def graph_tools(graph: KnowledgeGraph) -> tuple[Tool, ...]:
    async def find_paths(arguments: dict[str, Any]) -> Output:
        with graph.reading() as reader:
            first, last = (reader.find(arguments[name]) for name in ("entity", "other_entity"))
            if first == last:
                return neighbours(reader, first)
            paths, complete = between(reader, first, last)
            if paths:
                return _told(reader, paths)
            searched = "" if complete else " among the nearest facts. The search stopped at its limit"
            return Output(f"No path joins {reader.name(first)} and {reader.name(last)}{searched}.")

    ends = text_parameters(entity="One name.", other_entity="Another name.")
    return _Query(graph), Tool("find_paths", "Find how two named things are connected.", ends, find_paths)


class _Query(Tool):
    """It reads the user's question too, since a small model asks for only the first of several steps."""

    def __init__(self, graph: KnowledgeGraph) -> None:
        super().__init__(
            "query_graph", "Look up facts about a person or thing in the knowledge graph.", _PARAMETERS
        )
        self._graph = graph

    async def call(self, arguments: dict[str, Any], chat: Chat) -> Output:
        relations = [part for each in arguments.get("relations", ()) for part in re.split("->|→|[,，]", each)]
        with self._graph.reading() as reader:
            start = reader.find(arguments["entity"])
            chains = along(reader, start, relations)
            # Only the first look-up of a turn is second-guessed. After that, the model is steering.
            if not any(getattr(step, "facts", None) for step in chat.turn):
                suggested = guided(reader, start, chat.question)
                if suggested and len(suggested[0]) > (len(relations) if chains else 1):
                    chains = suggested
            return _told(reader, chains) if chains else neighbours(reader, start)


def neighbours(reader: Reader, entity: int) -> Output:
    kinds = reader.kinds(entity)
    share = max(MOST_NEIGHBOURS // len(kinds), 1)
    groups = [reader.edges(entity, kind, share + 1) for kind in kinds[:MOST_NEIGHBOURS]]
    edges = [edge for group in groups for edge in group[:share]]
    lines = [_sentence(reader, edge) for edge in edges]
    if len(kinds) > len(groups) or any(len(group) > share for group in groups):
        lines.append(
            f"{reader.name(entity)} has more facts than these {len(edges)}. Name a relation to see others."
        )
    return Output("\n".join(lines), facts=tuple(map(reader.fact, edges)))


def _told(reader: Reader, chains: Sequence[Chain]) -> Output:
    lines, shown = [], chains[:MOST_CHAINS]
    for chain in shown:
        lines.append(" ".join(_sentence(reader, edge) for edge in chain))
        if len(chain) > 1:
            lines[-1] += (
                f"\nSo this chain leads from {reader.name(chain[0].near)} to {reader.name(chain[-1].far)}."
            )
    if len(chains) > len(shown):
        lines.append(f"There are more than these {len(shown)}.")
    facts = dict.fromkeys(reader.fact(edge) for chain in shown for edge in chain)
    return Output("\n".join(lines), facts=tuple(facts))


def _sentence(reader: Reader, edge: Edge) -> str:
    return " ".join(reader.fact(edge)) + (f" ({edge.note})." if edge.note else ".")
