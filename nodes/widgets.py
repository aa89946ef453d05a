"""Shorthands for inputs. Each needs a tooltip, and each widget has a default."""

from collections.abc import Iterable
from typing import Any

from comfy_api.latest import io

from ..toolloop import Sampling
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
TEMPERATURE = io.Float.Input(
    "temperature",
    optional=True,
    tooltip="0 is steady, higher is more varied. -1: the model's own.",
    default=-1.0,
    min=-1.0,
    max=2.0,
    step=0.05,
)
MAX_TOKENS = integer(
    "max_tokens", "The longest reply, in tokens. 0: the model's own limit.", 0, 0, 2**20, advanced=True
)
SWITCH = {"auto": None, "enable": True, "on": True, "disable": False, "off": False}


def sampling_of(widgets: dict[str, Any]) -> Sampling:
    temperature, thinking = widgets["temperature"], SWITCH[widgets.get("thinking", "auto")]
    return Sampling(
        temperature if temperature >= 0 else None, widgets["max_tokens"] or None, widgets["seed"], thinking
    )
