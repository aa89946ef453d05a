"""A graph that also knows how its nodes are grouped on the canvas."""

from dataclasses import dataclass, field

from ..graphs import Graph

WRITER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
VIEWER = "HuggingFaceTB/SmolVLM-256M-Instruct"


@dataclass
class Example(Graph):
    note: str = ""
    groups: list[tuple[str, int]] = field(default_factory=list)
    """From left to right, each with the id of its first node."""

    def group(self, title: str) -> None:
        """The nodes added from now on stand in this group."""
        self.groups.append((title, len(self.prompt) + 1))
