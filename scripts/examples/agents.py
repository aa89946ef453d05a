"""Examples that give an agent more to work with, or put it to the test."""

import json

from ..graphs import Node
from .layout import WRITER, Example

NEEDS_A_STRONG_MODEL = (
    "This needs a stronger model than the built-in one, so it uses Ollama: press Choose a model."
)


def _served(g: Example) -> Node:
    g.group("Model and tools")
    return g.add("ApiModel", provider="ollama", model="qwen3:8b")


def python_sandbox() -> Example:
    g = Example(
        note="Python Tool lets the model write and run code. Function Tool offers a function that you wrote."
        "\n\nBoth run in a sandbox, with no files and no network."
    )
    model = g.local_model()
    prompt = "Use Python to compute the sum of the squares of the numbers from 1 to 40."
    return g.answered_by(model, prompt, [g.add("PythonTool"), g.add("FunctionTool")])


def code_actions() -> Example:
    g = Example(
        note="With action_format on code, the model writes Python in which each tool is a function, so one "
        f"step can make several calls and work on their results.\n\n{NEEDS_A_STRONG_MODEL}"
    )
    model, prompt = _served(g), "What do an easel, a brush and a canvas cost together?"
    return g.answered_by(model, prompt, [g.add("MockTool"), g.add("CalculatorTool")], action_format="code")


def tool_maker() -> Example:
    g = Example(
        note="The model writes a function, the sandbox tries it, and from the next step it is a tool. "
        f"keep_as keeps it for later runs.\n\n{NEEDS_A_STRONG_MODEL}"
    )
    model, prompt = _served(g), "Make a tool that turns a hex colour into RGB. Then use it on #C8791A."
    return g.answered_by(model, prompt, [g.add("ToolMaker", keep_as="my tools")])


def mcp_server() -> Example:
    g = Example(
        note="Install the mcp package, and name a server in your mcp.json. ToolLoop's settings show where "
        'that file goes. For this example:\n\n{"mcpServers": {"time": {"command": "uvx", "args": '
        '["mcp-server-time"]}}}'
    )
    model = g.local_model()
    tools = [g.add("McpTools", server="time", only="get_current_time")]
    return g.answered_by(model, "What is the current time in the Asia/Tokyo timezone?", tools)


def web_research() -> Example:
    g = Example(
        note="The model searches, reads, and saves its notes in ComfyUI's input/workspace folder. It waits "
        f"for you to allow each call, and may ask you something.\n\n{NEEDS_A_STRONG_MODEL}"
    )
    model = _served(g)
    tools = [g.add("SearchTool"), g.add("FetchTool"), g.add("AskUserTool")]
    g.group("More tools")
    tools += [g.add("HttpTool"), g.add("FileTools", access="read and write")]
    prompt = "Research the style of Hiroshige, and save five image prompts in that style as hiroshige.md."
    return g.answered_by(model, prompt, tools, approve=True)


_FIXED_TOOLS = [
    {
        "name": name,
        "description": about,
        "parameters": {"properties": {"city": {"type": "string"}}, "required": ["city"]},
    }
    for name, about in (
        ("get_time", "Get the time in a city."),
        ("get_weather", "Get the weather in a city."),
    )
]
_CASES = """\
question | tool | arguments | answer
What time is it in Lisbon? | get_time | {"city": "Lisbon"} | 14:52 or 2:52
Tell me the time in Osaka. | get_time | {"city": "Osaka"} | 14:52 or 2:52
What is the weather in Oslo? | get_weather | {"city": "Oslo"} | 17
How warm is it in Lima today? | get_weather | {"city": "Lima"} | 17
Use Python to compute 37 to the power of 5. | run_python | | 69343957
Run Python code to sum the numbers from 1 to 250. | run_python | | 31375
Query the graph: where does Lin Yue work? | query_graph | {"entity": "Lin Yue"} | Paper Crane
Query the graph: where is the studio located that Mira Voss works at? | query_graph | | Bergen"""


def compare_calling_modes() -> Example:
    g = Example(
        note="The experiment of arXiv 2407.04997: time, weather, Python and knowledge-graph tasks, with "
        "is_tools_in_sys_prompt off (disable) and on (enable). called counts well-formed calls, and solved "
        "counts right answers.\n\nThe clock and the weather are mocks, so that answers can be checked."
    )
    g.group("Models")
    models = [g.add("LocalModel", model=name) for name in (WRITER, WRITER.replace("1.7B", "360M"))]
    g.group("Tools")
    result = "{% if tool == 'get_time' %}14:52{% else %}17 °C and clear{% endif %}"
    tools = [g.add("MockTool", definition=json.dumps(_FIXED_TOOLS), result=result)]
    tools += [g.add("PythonTool"), g.add("KnowledgeGraph")]
    g.group("The experiment")
    scores = g.add("Evaluate", models=models, tools=tools, cases=_CASES, modes="disable, enable")
    g.set(scores, temperature=0, max_tokens=128, max_steps=3)
    g.preview(scores, "Table")
    g.host("PreviewImage", "Chart", images=scores[1])
    return g


EXAMPLES = [python_sandbox, code_actions, tool_maker, mcp_server, web_research, compare_calling_modes]
