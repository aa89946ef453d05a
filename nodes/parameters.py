"""Works out an Argument's JSON Schema from its widgets and from the inputs that it feeds."""

from dataclasses import dataclass
from typing import Any

from ..toolloop import ToolLoopError
from ..toolloop.schemas import Json, Schema
from .host.graph import Graph

TYPES = {"text": "STRING", "integer": "INT", "number": "FLOAT", "boolean": "BOOLEAN", "image": "IMAGE"}
_JSON_TYPES = {
    "STRING": "string",
    "INT": "integer",
    "FLOAT": "number",
    "BOOLEAN": "boolean",
    "IMAGE": "string",
}
_ANY = ("*", "COMFY_MATCHTYPE_V3")
LARGEST_EXACT = 2**53 - 1


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Json
    is_image: bool
    default: Any = None

    def for_branch(self, arguments: dict[str, Any]) -> Any:
        value = arguments.get(self.name, self.default)
        return float(value) if self.schema["type"] == "number" else value


def parameter(graph: Graph, argument: str) -> Parameter:
    try:
        return _parameter(graph, argument)
    except ToolLoopError as error:
        raise ToolLoopError(f"{graph.label(argument)}: {error}") from None


def _parameter(graph: Graph, argument: str) -> Parameter:
    if linked := list(graph.links(argument)):
        raise ToolLoopError(f"Its '{linked[0]}' is connected. Type it in instead.")
    typed = {name: str(value).strip() for name, value in graph.inputs(argument).items()}
    if not typed.get("name"):
        raise ToolLoopError("It has no name. Give it one that the model will understand.")
    targets = [graph.declared_input(node, name) for node, name, _ in graph.readers(argument)]
    choices = [each.get("options", []) for kind, each in targets if kind == "COMBO"]
    kind = _common_type([TYPES.get(typed.get("type", ""), "*"), *(kind for kind, _ in targets)])
    about = typed.get("description", "")
    schema: Json = {"type": _JSON_TYPES[kind]}
    if choices:
        allowed = [each for each in choices[0] if all(each in others for others in choices)]
        schema = {"type": "integer" if allowed and type(allowed[0]) is int else "string", "enum": allowed}
    elif kind in ("INT", "FLOAT"):
        schema |= _range(typed, [each for _, each in targets])
    elif kind == "IMAGE":
        about = f"{about} The handle of an image in this chat, such as image_1.".lstrip()
    if about:
        schema["description"] = about
    if not typed.get("default"):
        return Parameter(typed["name"], schema, kind == "IMAGE")
    checker = Schema(schema, "Its schema")
    default = checker.convert(typed["default"])
    if problem := "an image has none" if kind == "IMAGE" else checker.problem(default):
        raise ToolLoopError(f"Its default does not fit: {problem}. Correct it, or leave it empty.")
    return Parameter(typed["name"], schema | {"default": default}, False, default)


def _common_type(kinds: list[str]) -> str:
    possible = list(_JSON_TYPES)
    for kind in kinds:
        takes = kind.replace("COMBO", "STRING").split(",")
        if kind not in _ANY:
            possible = [each for each in possible if each in takes or (each == "INT" and "FLOAT" in takes)]
    if not possible:
        wanted = " and ".join(dict.fromkeys(kind for kind in kinds if kind not in _ANY))
        raise ToolLoopError(
            f"It would have to be {wanted}. A model can give text, a number, a boolean, a choice or "
            "an image: connect it to inputs of one of those types."
        )
    return "FLOAT" if possible[:2] == ["INT", "FLOAT"] else possible[0]


def _range(typed: dict[str, str], targets: list[Json]) -> Json:
    limits: Json = {}
    for widget, keyword, tightest in (("min", "minimum", max), ("max", "maximum", min)):
        bounds = [target[widget] for target in targets if target.get(widget) is not None]
        if typed.get(widget):
            bounds.append(Schema({"type": "number"}, "A number").convert(typed[widget]))
            if isinstance(bounds[-1], str):
                raise ToolLoopError(f"Its {widget} is '{typed[widget]}'. Give a number, or leave it empty.")
        if bounds:
            limits[keyword] = max(-LARGEST_EXACT, min(tightest(bounds), LARGEST_EXACT))
    if limits.get("minimum", -LARGEST_EXACT) > limits.get("maximum", LARGEST_EXACT):
        raise ToolLoopError(
            f"No number lies between {limits['minimum']} and {limits['maximum']}. Widen min and max."
        )
    return limits
