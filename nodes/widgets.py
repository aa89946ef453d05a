"""Shorthands for inputs. Each needs a tooltip, and each widget has a default."""

from collections.abc import Iterable
from typing import Any

from comfy_api.latest import io

from .sockets import ModelSocket


def line(name: str, tooltip: str, default: str = "", **options: Any) -> Any:
    return io.String.Input(name, optional=True, tooltip=tooltip, default=default, **options)


def text(name: str, tooltip: str, default: str = "", **options: Any) -> Any:
    return line(name, tooltip, default, multiline=True, **options)


def choice(name: str, tooltip: str, choices: Iterable[str], **options: Any) -> Any:
    """The first choice is the default."""
    listed = list(choices)
    return io.Combo.Input(name, listed, optional=True, tooltip=tooltip, default=listed[0], **options)


def integer(name: str, tooltip: str, default: int, low: int, high: int, **options: Any) -> Any:
    return io.Int.Input(name, optional=True, tooltip=tooltip, default=default, min=low, max=high, **options)


MODEL = ModelSocket.Input("model", tooltip="From API Model or Local Model.")
SEED = integer(
    "seed",
    "The same seed and inputs reuse the last answer. A new seed asks again.",
    0,
    0,
    2**64 - 1,
    control_after_generate=True,
)
MAX_STEPS = integer(
    "max_steps",
    "The most steps to take. On the last, the model is told to answer without tools.",
    10,
    1,
    1000,
)
