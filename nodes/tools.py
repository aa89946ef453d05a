"""The built-in tools."""

from typing import Any

from .. import toolloop
from .host.node import Here, LiveNode, Node
from .sockets import ToolsSocket
from .widgets import text

TOOLS_OUTPUT = ToolsSocket.Output("tools", tooltip="For the tools of LLM or Agent.")

_EXAMPLE = """{
  "name": "get_price",
  "description": "Look up the price of an item.",
  "parameters": {
    "type": "object",
    "properties": {"item": {"type": "string", "description": "The item's name."}},
    "required": ["item"]
  }
}"""


class TimeTool(LiveNode):
    """Gives the model get_time(timezone)."""

    title, group = "Time Tool", "tools"
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /) -> tuple[Any, ...]:
        return ((toolloop.time_tool(),),)


class CalculatorTool(Node):
    """Gives the model calculator(expression)."""

    title, group = "Calculator Tool", "tools"
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /) -> tuple[Any, ...]:
        return ((toolloop.calculator_tool(),),)


class WeatherTool(LiveNode):
    """Gives the model get_weather(city, days, unit), from Open-Meteo. Free for non-commercial use."""

    title, group = "Weather Tool", "tools"
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /) -> tuple[Any, ...]:
        return ((toolloop.weather_tool(),),)


class MockTool(Node):
    """Any tool that you can describe, answered from a template. For trying ideas and models."""

    title, group = "Mock Tool", "tools"
    inputs = [
        text("definition", "OpenAI-style tool JSON: one tool, or a list.", _EXAMPLE),
        text(
            "result",
            "What the tool returns. {{ name }} gives the argument of that name.",
            "{{ item }} costs $12.",
        ),
    ]
    outputs = [TOOLS_OUTPUT]

    @staticmethod
    async def run(here: Here, /, definition: str, result: str) -> tuple[Any, ...]:
        return (toolloop.mock_tools(definition, result),)


NODES = [TimeTool, CalculatorTool, WeatherTool, MockTool]
