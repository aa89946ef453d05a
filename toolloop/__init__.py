"""The Think, Act, Observe loop for any model. This package never imports ComfyUI."""

from .agent import act, open_turn, run, think
from .calling.answers import answer_schema
from .chat import Call, Chat, Message, Plan, Reply, Result
from .code.functions import function_tool, tool
from .code.maker import ToolMaker
from .code.python_tool import python_tool
from .errors import ToolError, ToolLoopError
from .events import watching
from .images import Picture
from .knowledge.documents import Documents
from .knowledge.graph import KnowledgeGraph
from .knowledge.graph_tools import graph_tools
from .memory.chats import Chats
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
    "Chats",
    "Documents",
    "KnowledgeGraph",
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
    "ToolMaker",
    "act",
    "answer_schema",
    "api_model",
    "calculator_tool",
    "function_tool",
    "graph_tools",
    "mock_tools",
    "open_turn",
    "python_tool",
    "run",
    "think",
    "time_tool",
    "tool",
    "watching",
    "weather_tool",
]
