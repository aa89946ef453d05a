"""The immutable record of a conversation. Requests and traces are both derived from it."""

import functools
import itertools
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .errors import ToolLoopError
from .images import Picture
from .tools.tool import Fact, Tool

Mode = Literal["native", "prompt", "code", "no tools"]


def _new_call_id() -> str:
    return secrets.token_hex(5)[:9]  # Mistral's templates demand nine letters or digits.


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=_new_call_id, compare=False)
    refusal: str = field(default="", compare=False)
    """Why a person would not let it run."""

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
class Echo:
    """Reasoning and signatures that the provider wants back unchanged. No other is sent them."""

    source: str
    data: Any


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
    echo: Echo | None = None


@dataclass(frozen=True)
class Result:
    """A call, with the fields of the tool's Output."""

    call: Call
    text: str
    images: tuple[Picture, ...] = ()
    failed: bool = False
    is_answer: bool = False
    facts: tuple[Fact, ...] = ()
    inner: tuple["Result", ...] = ()
    variables: bytes = field(default=b"", repr=False)
    seconds: float = 0.0


@dataclass(frozen=True)
class Plan:
    """The model's plan for the rest of the turn. Unlike an answer, it leaves the turn open."""

    text: str
    usage: Usage = Usage()
    seconds: float = 0.0


Step = Message | Reply | Result | Plan


@dataclass(frozen=True)
class Loaded:
    """Which memory a chat came from, and how many of its steps are already there."""

    name: str
    steps: int
    token: str = field(default_factory=lambda: secrets.token_hex(8))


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
    summary: str = ""
    summarised: int = 0
    """How many of the first steps the summary stands for in a request."""
    loaded: Loaded | None = None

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
        return self.last.text if self.last and is_answer(self.last) else None

    @property
    def turn(self) -> tuple[Step, ...]:
        """The steps since the answer before the current one."""
        for index in range(len(self.steps) - 2, -1, -1):
            if is_answer(self.steps[index]):
                return self.steps[index + 1 :]
        return self.steps

    @property
    def question(self) -> str:
        """What the user has said in this turn."""
        return " ".join(step.text for step in self.turn if isinstance(step, Message))

    @property
    def results(self) -> list[Result]:
        """Every result, with those of the calls that code made."""
        return [each for step in self.steps if isinstance(step, Result) for each in (*step.inner, step)]

    @property
    def images(self) -> tuple[Picture, ...]:
        """Every image, in the order of their handles."""
        return tuple(_images(self.steps, Message | Result))

    def images_made_since(self, earlier: "Chat") -> tuple[Picture, ...]:
        return tuple(_images(self.steps[len(earlier.steps) :], Result))

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps if isinstance(step, Reply | Plan)), Usage())


def is_answer(step: Step) -> bool:
    return isinstance(step, Reply) and not step.calls


def turns_of(steps: tuple[Step, ...]) -> list[tuple[Step, ...]]:
    """The whole turns, each up to its answer."""
    ends = [index + 1 for index, step in enumerate(steps) if is_answer(step)]
    return [steps[start:end] for start, end in itertools.pairwise([0, *ends])]


def names(calls: tuple[Call, ...]) -> str:
    return ", ".join(dict.fromkeys(call.name for call in calls))


def _images(steps: tuple[Any, ...], kind: Any) -> Iterator[Picture]:
    return (image for step in steps if isinstance(step, kind) for image in step.images)
