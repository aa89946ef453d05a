"""How tools are described, and calls written, when the model acts in Python."""

import ast
import keyword
import re
from collections.abc import Sequence

from ..chat import Call
from ..code.sandbox import LACKS
from ..schemas import Json
from ..tools.tool import Tool
from .formats import Format, as_json, python_call

CODE_TOOL = "run_code"
FINAL_ANSWER = "final_answer"
LONGEST_BARE_CODE = 20_000
CODE_BLOCK = r"```(?:py|python3?|tool_code)?[ \t]{0,8}\r?\n|<code>"

_INSTRUCTIONS = f"""\
You carry out the user's request by writing Python. These functions already exist. Call them, and \
never define or import them:

{{tools}}

def {FINAL_ANSWER}(answer):
    "Gives the user your answer, and ends the task."

Reply with one short block of code and nothing else, in this form:
{{form}}
If no function fits, pass your own answer to {FINAL_ANSWER}. What the code prints comes back to you, \
and its variables last. {LACKS}"""
_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list"}


def function_name(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) or name == FINAL_ANSWER else name


def is_bare_code(text: str, tools: Sequence[Tool]) -> bool:
    """Whether a reply with no fence is Python that calls one of the functions."""
    known = {FINAL_ANSWER, "print", *(function_name(tool.name) for tool in tools)}
    try:
        calls = [node for node in ast.walk(ast.parse(text[:LONGEST_BARE_CODE])) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return any(getattr(call.func, "id", None) in known for call in calls)


def _hint(schema: Json) -> str:
    if "enum" in schema:
        return f": Literal{schema['enum']!r}"
    kind = "dict" if schema.get("type") == "object" else _TYPES.get(str(schema.get("type")))
    return f": {kind}" if kind else ""


def _notes(name: str, schema: Json) -> str:
    rest = {key: value for key, value in schema.items() if key not in ("type", "enum", "description")}
    said = " ".join(filter(None, (schema.get("description"), as_json(rest) if rest else "")))
    return f" {name}: {said}" if said else ""


def _signatures(tools: Sequence[Tool]) -> str:
    def one(tool: Tool) -> str:
        parts = {name: tool.schema.resolve(part) for name, part in tool.properties.items()}
        listed = ", ".join(
            f"{name}{_hint(part)}{'' if name in tool.required else ' = None'}" for name, part in parts.items()
        )
        about = tool.description + "".join(_notes(name, part) for name, part in parts.items())
        return f'def {function_name(tool.name)}({listed}):\n    "{about}"'

    return "\n\n".join(one(tool) for tool in tools if tool.name != CODE_TOOL)


def _blocks(calls: Sequence[Call]) -> str:
    lines = (call.arguments["code"] if call.name == CODE_TOOL else python_call(call) for call in calls)
    return "```python\n" + "\n".join(lines) + "\n```"


CODE = Format(
    "code",
    in_template="",
    in_model_name="",
    form=f"```python\nresult = ...\n{FINAL_ANSWER}(result)\n```",
    write=_blocks,
    describe=_signatures,
    result="Output: {text}",
    after_results=f"Go on with my request. If you now have what you need, call {FINAL_ANSWER}.",
    preamble=_INSTRUCTIONS,
)
