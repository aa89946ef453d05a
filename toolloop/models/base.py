"""A model turns a request into a stream of pieces."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Literal

from ..chat import Call, Echo, Usage
from ..events import Streamed
from ..images import Picture
from ..schemas import Json
from ..tools.tool import Tool


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    images: tuple[Picture, ...] = ()
    calls: tuple[Call, ...] = ()
    """An assistant's calls, or the one that a tool turn answers."""
    echo: Echo | None = None


@dataclass(frozen=True)
class Sampling:
    """None leaves a value to the model."""

    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    thinking: bool | None = None


@dataclass(frozen=True)
class Constraint:
    """JSON that fits `schema`: the whole reply, or with a `trigger`, what follows that text."""

    schema: Json
    trigger: str = ""


@dataclass(frozen=True)
class Request:
    turns: tuple[Turn, ...]
    sampling: Sampling = Sampling()
    tools: tuple[Tool, ...] = ()
    """For the API's own tool calling."""
    constraint: Constraint | None = None
    wants_odds: bool = False


@dataclass(frozen=True)
class Traits:
    """What is known of a model before it is asked. None is unknown."""

    native_tools: bool | None = None
    vision: bool | None = None
    parameters: int | None = None
    template: str = ""
    constrains_after_trigger: bool = False
    window: int | None = None


@dataclass(frozen=True)
class Sent:
    request: str


@dataclass(frozen=True)
class NativeCall:
    name: str
    arguments: Any
    id: str = ""


@dataclass(frozen=True)
class Odds:
    """Log-probabilities of the likeliest first tokens."""

    tokens: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Noted:
    """Something that was done differently from how it was asked, for the trace."""

    text: str


@dataclass(frozen=True)
class Finished:
    out_of_tokens: bool = False


Piece = Sent | Streamed | NativeCall | Odds | Noted | Echo | Usage | Finished


class Model(ABC):
    name: str
    parallel = 1
    """How many requests it takes at once."""

    @abstractmethod
    async def traits(self) -> Traits: ...

    @abstractmethod
    def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        """A stream that ends without `Finished` was cut off."""

    async def memory_to_load(self) -> int:
        """Bytes of this machine's GPU that the next request will take, beyond what it holds."""
        return 0

    def unload(self) -> None:  # noqa: B027
        """Gives up this machine's GPU, and returns once it is free."""
