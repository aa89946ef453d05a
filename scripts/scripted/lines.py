"""What a script can say."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Say:
    text: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    reasoning: str = ""
    ending: str | None = "stop"
    """Also "length" or "content_filter". None cuts the stream off."""
    error: str = ""
    """Sent in place of the ending, under status 200."""
    wait: float = 0
    pause: float = 0
    """Between chunks."""
    bytewise: bool = False
    odds: dict[str, float] = field(default_factory=dict)
    input_tokens: int = 11


@dataclass
class Fail:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


Line = str | Say | Fail


def call(name: str, /, **arguments: Any) -> Say:
    return Say(calls=[(name, arguments)])
