"""The one type behind built-in tools, MCP tools, sandboxed functions and canvas branches."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import ToolError, ToolLoopError
from ..images import Picture, handle
from ..schemas import Json, Schema

if TYPE_CHECKING:
    from ..chat import Chat, Result

Fact = tuple[str, str, str]
"""An edge of a knowledge graph: subject, relation and object."""


@dataclass(frozen=True)
class Output:
    """The model reads the text and sees the images. The rest is for the loop and for people."""

    text: str
    images: tuple[Picture, ...] = ()
    failed: bool = False
    is_answer: bool = False
    """The text ends the turn, as the model's answer."""
    facts: tuple[Fact, ...] = ()
    inner: tuple["Result", ...] = ()
    """The calls that a code action made."""
    variables: bytes = b""
    """The sandbox as a code action left it."""


class Tool:
    """`run` gets arguments that fit `parameters`. What it raises, the model reads as the result.

    The model gives each of `image_arguments` as a handle, and `run` gets the Picture.
    A tool that needs to see the chat has no `run`, and overrides `call`.
    """

    may_answer = False
    notes = ""
    """Stands in the system prompt while the tool is wired."""

    def __init__(
        self,
        name: str,
        description: str,
        parameters: Json,
        run: Callable[[dict[str, Any]], Awaitable[str | Output]] | None = None,
        image_arguments: Iterable[str] = (),
    ) -> None:
        self.name = name
        self.description = description
        self.schema = Schema({"type": "object", **parameters}, f"The 'parameters' of {name}")
        self._run = run
        self.image_arguments = frozenset(image_arguments)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    async def call(self, arguments: dict[str, Any], chat: "Chat") -> Output:
        if not self._run:
            raise ToolError(f"{self.name} cannot be run.")
        pictures = {name: _picture(arguments[name], chat) for name in self.image_arguments & arguments.keys()}
        output = await self._run(arguments | pictures)
        return output if isinstance(output, Output) else Output(str(output))

    def brings(self, chat: "Chat") -> Iterable["Tool"]:
        """More tools to offer beside this one."""
        return ()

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


def _picture(name: str, chat: "Chat") -> Picture:
    pictures = {handle(index): picture for index, picture in enumerate(chat.images)}
    if name not in pictures:
        raise ToolError(f"There is no image {name}. The images: {', '.join(pictures) or 'none'}.")
    return pictures[name]


def distinct(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    by_name: dict[str, Tool] = {}
    for tool in tools:
        if by_name.setdefault(tool.name, tool) is not tool:
            raise ToolLoopError(f"Two tools are called {tool.name}. Rename or disconnect one.")
    return tuple(by_name.values())


def on_offer(tools: Iterable[Tool], chat: "Chat") -> tuple[Tool, ...]:
    """The wired tools, then those that they bring, which never take a wired one's name."""
    wired = {tool.name: tool for tool in distinct(tools)}
    brought = {each.name: each for tool in wired.values() for each in tool.brings(chat)}
    return tuple((wired | brought | wired).values())


def text_parameters(**descriptions: str) -> Json:
    """The schema of a tool whose arguments are all required text."""
    properties = {name: {"type": "string", "description": text} for name, text in descriptions.items()}
    return {"properties": properties, "required": list(descriptions)}
