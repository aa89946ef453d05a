"""How a model is asked."""

from dataclasses import dataclass

from .models.base import Sampling
from .schemas import Schema


@dataclass(frozen=True)
class Options:
    tools_in_prompt: bool | None = None
    """None: the API's own tool calling where it works, and the system prompt elsewhere."""
    constrained: bool = True
    output_schema: Schema | None = None
    sampling: Sampling = Sampling()
    code_actions: bool = False
    """The model writes Python that calls the tools."""
