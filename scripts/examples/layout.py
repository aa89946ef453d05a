"""A graph that also knows how its nodes are grouped on the canvas."""

from dataclasses import dataclass, field
from typing import Any

from ..graphs import Graph, Node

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

    def local_model(self, group: str = "Model and tools") -> Node:
        if group:
            self.group(group)
        return self.add("LocalModel", model=WRITER)

    def answered_by(self, model: Node, prompt: str, tools: list[Node], **inputs: Any) -> "Example":
        self.group("The agent")
        agent = self.add("Agent", "Agent", model=model, prompt=prompt, temperature=0, tools=tools, **inputs)
        self.preview(agent, "Answer")
        return self
