"""A graph that also knows where its nodes stand."""

from dataclasses import dataclass, field

from ..graphs import Graph, Node

WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
VIEWER = "HuggingFaceTB/SmolVLM-256M-Instruct"


@dataclass
class Example(Graph):
    note: str = ""
    """Stands at the head of the first column."""
    columns: list[list[str]] = field(default_factory=list)

    def arrange(self, *columns: list[Node]) -> "Example":
        self.columns = [[node.id for node in column] for column in columns]
        return self
