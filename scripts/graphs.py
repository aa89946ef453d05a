"""Builds graphs in ComfyUI's API format, for the examples, the tests and the benchmarks."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Node:
    """As an input, a node stands for its first output, and `node[n]` for another."""

    id: str

    def __getitem__(self, slot: int) -> list[Any]:
        return [self.id, slot]


@dataclass
class Graph:
    prompt: Json = field(default_factory=dict)

    def add(self, kind: str, /, title: str = "", **inputs: Any) -> Node:
        """Adds one of the pack's nodes."""
        return self.host(f"ToolLoop_{kind}", title, **inputs)

    def host(self, kind: str, /, title: str = "", **inputs: Any) -> Node:
        """Adds a node of ComfyUI's, or of another pack's."""
        node = Node(str(len(self.prompt) + 1))
        self.prompt[node.id] = {"class_type": kind, "inputs": {}} | (
            {"_meta": {"title": title}} if title else {}
        )
        self.set(node, **inputs)
        return node

    def set(self, node: Node, /, **inputs: Any) -> None:
        for kind in ("tool", "model"):
            inputs |= {
                f"{kind}s.{kind}{index}": each for index, each in enumerate(inputs.pop(f"{kind}s", ()))
            }
        linked = {name: value[0] if isinstance(value, Node) else value for name, value in inputs.items()}
        self.prompt[node.id]["inputs"] |= linked

    def preview(self, source: Any, title: str = "") -> Node:
        return self.host("PreviewAny", title, source=source)

    @property
    def class_types(self) -> list[str]:
        return [node["class_type"] for node in self.prompt.values()]

    def titled(self, title: str) -> Node:
        return next(Node(key) for key, node in self.prompt.items() if node.get("_meta") == {"title": title})
