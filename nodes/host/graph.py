"""Reads the graph that is running: the canvas, and the copies made of its nodes."""

import functools
import hashlib
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from comfy_api.latest import _io
from comfy_execution.graph_utils import is_link
from comfy_execution.progress import get_progress_state

import nodes as comfyui_nodes

Link = list[Any]
"""A node's id and the index of one of its outputs."""

PREFIX = "ToolLoop_"

_graphs: "weakref.WeakKeyDictionary[Any, Graph]" = weakref.WeakKeyDictionary()


def running_graph() -> "Graph":
    # Hidden inputs would do for `execute`, but ComfyUI gives none of the graph to fingerprints.
    prompt = get_progress_state().dynprompt
    if prompt not in _graphs:
        _graphs[prompt] = Graph(weakref.proxy(prompt))
    return _graphs[prompt]


def node_class(class_type: str) -> Any:
    return comfyui_nodes.NODE_CLASS_MAPPINGS[class_type]


class Graph:
    def __init__(self, prompt: Any) -> None:
        self.prompt = prompt
        self.canvas: Mapping[str, Any] = prompt.get_original_prompt()
        self.scopes: dict[str, Mapping[str, str]] = {}
        """For each copy, the copies that it stands among, by the ids of their canvas nodes."""
        self.depths: dict[str, int] = {}
        """For each copy, how many tool calls it is inside."""

    def inputs(self, node: str) -> dict[str, Any]:
        inputs: dict[str, Any] = self.prompt.get_node(node)["inputs"]
        return inputs

    def links(self, node: str) -> dict[str, Link]:
        return {name: value for name, value in self.inputs(node).items() if is_link(value)}

    def class_type(self, node: str) -> str:
        return str(self.prompt.get_node(node)["class_type"])

    def declared_input(self, node: str, name: str) -> tuple[str, dict[str, Any]]:
        """An input's type and options. Choices are given as a COMBO, and an undeclared input as `*`."""
        declared = node_class(self.class_type(node)).INPUT_TYPES()
        if "." in name:
            declared = _io.get_finalized_class_inputs(declared, self.inputs(node))[0]
        kind, *options = (declared.get("required", {}) | declared.get("optional", {})).get(name, ["*"])
        if not isinstance(kind, str):
            return "COMBO", {"options": list(kind)}
        return str(kind), options[0] if options else {}

    def is_a(self, node: str, name: str) -> bool:
        return self.class_type(node) == PREFIX + name

    def on_canvas(self, node: str) -> str:
        return str(self.prompt.get_display_node_id(node))

    def label(self, node: str) -> str:
        return f"{self.title(node)} (node {self.on_canvas(node)})"

    def title(self, node: str) -> str:
        node = self.on_canvas(node)
        kind = self.class_type(node)
        usual = comfyui_nodes.NODE_DISPLAY_NAME_MAPPINGS.get(kind, kind)
        return str(self.canvas[node].get("_meta", {}).get("title") or usual)

    def upstream(self, nodes: Iterable[str], stop_at: Callable[[str], bool] = lambda _: False) -> set[str]:
        """The nodes, and all that feed them."""
        return _reach(nodes, lambda n: () if stop_at(n) else (link[0] for link in self.links(n).values()))

    def downstream(self, node: str) -> set[str]:
        """A canvas node, and all that it feeds."""
        return _reach([node], lambda each: (reader for reader, _, _ in self.readers(each)))

    def readers(self, node: str) -> list[tuple[str, str, int]]:
        """Who reads a canvas node, by which input, from which output. Only nodes that will run count."""
        return self._readers.get(node, [])

    @functools.cached_property
    def _outputs(self) -> list[str]:
        return [
            node for node in self.canvas if getattr(node_class(self.class_type(node)), "OUTPUT_NODE", False)
        ]

    @functools.cached_property
    def _readers(self) -> dict[str, list[tuple[str, str, int]]]:
        readers: dict[str, list[tuple[str, str, int]]] = {}
        for node in sorted(self.upstream(self._outputs)):
            for name, (source, slot) in self.links(node).items():
                readers.setdefault(source, []).append((node, name, slot))
        return readers

    def side_outputs(self, owner: str, sources: set[str]) -> list[str]:
        """Previews and savers that hang off `sources` and do not come after `owner`."""
        scope, after = self.scopes.get(owner, {}), self.downstream(self.on_canvas(owner))
        nearest = (scope.get(node, node) for node in self._outputs if node not in after)
        return [node for node in nearest if self.upstream([node]) & sources]

    def section(self, owner: str, sources: set[str]) -> set[str]:
        """What runs again whenever `sources` change, for `owner` and for the side outputs."""
        candidates = self.upstream([owner, *self.side_outputs(owner, sources)], sources.__contains__) - {
            owner
        }
        feeds: dict[str, list[str]] = {}
        for node in candidates:
            for source, _ in self.links(node).values():
                feeds.setdefault(source, []).append(node)
        return _reach(sources, lambda node: feeds.get(node, ()))

    def side_fingerprint(self, owner: str, sources: set[str]) -> str:
        """Side outputs are in no node's cache key, so their owner has to put them in its own."""
        side = sorted(self.upstream(self.side_outputs(owner, sources)))
        return digest([(node, self.class_type(node), self.inputs(node)) for node in side])


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode("utf-8", "replace")).hexdigest()[:16]


def _reach(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found
