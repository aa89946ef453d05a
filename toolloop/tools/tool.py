"""The one type behind built-in tools, mocks and canvas branches."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..errors import ToolLoopError
from ..images import Picture
from ..schemas import Json, Schema


@dataclass(frozen=True)
class Output:
    text: str
    images: tuple[Picture, ...] = ()


class Tool:
    """`run` gets arguments that fit `parameters`. What it raises, the model reads as the result.

    The model gives each of `image_arguments` as a handle, and `run` gets the Picture.
    """

    def __init__(
        self,
        name: str,
        description: str,
        parameters: Json,
        run: Callable[[dict[str, Any]], Awaitable[str | Output]],
        image_arguments: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.description = description
        self.schema = Schema({"type": "object", **parameters}, f"The 'parameters' of {name}")
        self.run = run
        self.image_arguments = frozenset(image_arguments)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    @property
    def properties(self) -> Json:
        properties: Json = self.schema.resolve(self.schema.document).get("properties", {})
        return properties

    @property
    def required(self) -> list[str]:
        return list(self.schema.resolve(self.schema.document).get("required", []))

    @property
    def definition(self) -> Json:
        parameters = {**self.schema.document, "properties": self.properties}
        return {"name": self.name, "description": self.description, "parameters": parameters}


def distinct(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    by_name: dict[str, Tool] = {}
    for tool in tools:
        if by_name.setdefault(tool.name, tool) is not tool:
            raise ToolLoopError(f"Two tools are called {tool.name}. Rename or disconnect one.")
    return tuple(by_name.values())


def text_parameters(**descriptions: str) -> Json:
    """The schema of a tool whose arguments are all required text."""
    properties = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"properties": properties, "required": list(descriptions)}
