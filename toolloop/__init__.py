"""The Think, Act, Observe loop for any model. This package never imports ComfyUI."""

from .agent import act, open_turn, run, think
from .calling.answers import answer_schema
from .chat import Call, Chat, Message, Plan, Reply, Result
from .errors import ToolError, ToolLoopError
from .events import watching
from .images import Picture
from .models.base import Model, Sampling
from .models.local import LocalModel
from .models.providers import api_model
from .options import Options
from .settings import Settings
from .tools.calculator import calculator_tool
from .tools.clock import time_tool
from .tools.mock import mock_tools
from .tools.tool import Output, Tool
from .tools.weather import weather_tool

__all__ = [
    "Call",
    "Chat",
    "LocalModel",
    "Message",
    "Model",
    "Options",
    "Output",
    "Picture",
    "Plan",
    "Reply",
    "Result",
    "Sampling",
    "Settings",
    "Tool",
    "ToolError",
    "ToolLoopError",
    "act",
    "answer_schema",
    "api_model",
    "calculator_tool",
    "mock_tools",
    "open_turn",
    "run",
    "think",
    "time_tool",
    "watching",
    "weather_tool",
]
