"""The immutable record of a conversation. Requests and traces are both derived from it."""

import functools
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .errors import ToolLoopError
from .images import Picture
from .tools.tool import Tool

Mode = Literal["native", "prompt", "no tools"]


def _new_call_id() -> str:
    return secrets.token_hex(5)[:9]  # Mistral's templates demand nine letters or digits.


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=_new_call_id, compare=False)

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "arguments": self.arguments}

    @functools.cached_property
    def arguments_json(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )


@dataclass(frozen=True)
class Message:
    """What the user said. `author` tells which node added it, so that it is added once."""

    text: str
    images: tuple[Picture, ...] = ()
    author: str = ""


@dataclass(frozen=True)
class Reply:
    """What the model said: calls, or with none, the answer."""

    text: str
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    mode: Mode = "no tools"
    notes: tuple[str, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0.0


@dataclass(frozen=True)
class Result:
    call: Call
    text: str
    images: tuple[Picture, ...] = ()
    failed: bool = False
    seconds: float = 0.0


@dataclass(frozen=True)
class Plan:
    """The model's plan for the rest of the turn. Unlike an answer, it leaves the turn open."""

    text: str
    usage: Usage = Usage()
    seconds: float = 0.0


Step = Message | Reply | Result | Plan


@dataclass(frozen=True, repr=False)
class Chat:
    steps: tuple[Step, ...] = ()
    system: str = ""
    tools: tuple[Tool, ...] = ()
    """Those offered in the last step. No other can run."""
    request: str = ""
    """The last request, exactly as sent."""
    closing: bool = False
    """The next step is the last one allowed."""

    def __repr__(self) -> str:
        return f"<Chat of {len(self.steps)} steps>"

    def add(self, *steps: Step) -> "Chat":
        if not all(isinstance(step, Result) for step in steps):
            self.check_calls_ran()
        return replace(self, steps=self.steps + steps)

    def check_calls_ran(self) -> None:
        if self.pending:
            raise ToolLoopError(
                f"The chat arrives with calls that have not run ({names(self.pending)}). "
                "Connect Run Tools between the LLM and this node."
            )

    @property
    def last(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def pending(self) -> tuple[Call, ...]:
        return self.last.calls if isinstance(self.last, Reply) else ()

    @property
    def mid_turn(self) -> bool:
        """Results or a plan are waiting to be read."""
        return isinstance(self.last, Result | Plan)

    @property
    def answer(self) -> str | None:
        return self.last.text if isinstance(self.last, Reply) and not self.last.calls else None

    @property
    def turn(self) -> tuple[Step, ...]:
        """The steps since the answer before the current one."""
        for index in range(len(self.steps) - 2, -1, -1):
            step = self.steps[index]
            if isinstance(step, Reply) and not step.calls:
                return self.steps[index + 1 :]
        return self.steps

    @property
    def images(self) -> tuple[Picture, ...]:
        """Every image, in the order of their handles."""
        return tuple(_images(self.steps, Message | Result))

    def images_made_since(self, earlier: "Chat") -> tuple[Picture, ...]:
        return tuple(_images(self.steps[len(earlier.steps) :], Result))

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps if isinstance(step, Reply | Plan)), Usage())


def names(calls: tuple[Call, ...]) -> str:
    return ", ".join(dict.fromkeys(call.name for call in calls))


def _images(steps: tuple[Any, ...], kind: Any) -> Iterator[Picture]:
    return (image for step in steps if isinstance(step, kind) for image in step.images)
