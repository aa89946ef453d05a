"""How each family of models was trained to see tools and write calls. A family is one row."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..chat import Call
from ..schemas import Json, relocated
from ..tools.tool import Tool

MOST_CALLS_IN_A_REPLY = 16
"""Under a grammar only. It ends a model that would go on inventing calls."""

INSTRUCTIONS = """\
You can call functions to carry out the user's request. Make one call for each thing that is \
asked. If no function fits the request, say so and make no call. If the request lacks a value \
that the function needs, say that too.

Write calls in exactly this form, with no other text:
{form}

These are the tools:
<tools>{tools}</tools>"""


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _full_definitions(tools: Sequence[Tool]) -> str:
    lines = (as_json({"type": "function", "function": tool.definition}) for tool in tools)
    return "\n" + "\n".join(lines) + "\n"


def _flat_definitions(tools: Sequence[Tool]) -> str:
    """Parameters by name, with no schema around them, whose keywords small models take for arguments."""
    return as_json(
        [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters": {
                    name: tool.schema.resolve(part) | ({} if name in tool.required else {"optional": True})
                    for name, part in tool.properties.items()
                },
            }
            | {
                key: tool.schema.document[key]
                for key in ("$defs", "definitions")
                if key in tool.schema.document
            }
            for tool in tools
        ]
    )


@dataclass(frozen=True)
class Format:
    name: str
    in_template: str
    """A pattern that the family's chat template matches."""
    in_model_name: str
    """A pattern for the family's names, for a server that does not show its template."""
    form: str
    """A call with nothing in it to copy: small models repeat whatever an example holds."""
    write: Callable[[Sequence[Call]], str]
    describe: Callable[[Sequence[Tool]], str] = _full_definitions
    result: str = "<tool_response>\n{text}\n</tool_response>"
    after_results: str = ""
    trigger: str = ""
    """The text after which JSON follows, so that a grammar can take over there."""
    one_call_a_trigger: bool = False
    preamble: str = INSTRUCTIONS

    def instructions(self, tools: Sequence[Tool]) -> str:
        return self.preamble.format(form=self.form, tools=self.describe(tools))


def _listed(opening: str, closing: str = "") -> Callable[[Sequence[Call]], str]:
    return lambda calls: f"{opening}{as_json([call.as_json() for call in calls])}{closing}"


def _each(write: Callable[[Call], str]) -> Callable[[Sequence[Call]], str]:
    return lambda calls: "\n".join(map(write, calls))


def _tagged(call: Call, pair: str) -> str:
    values = {key: each if isinstance(each, str) else as_json(each) for key, each in call.arguments.items()}
    return "".join(pair.format(key=key, value=value) for key, value in values.items())


def python_call(call: Call) -> str:
    return f"{call.name}({', '.join(f'{key}={value!r}' for key, value in call.arguments.items())})"


_CALL = '{"name": ..., "arguments": {...}}'
_QWEN_PAIR = "<parameter={key}>\n{value}\n</parameter>\n"
_GLM_PAIR = "<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n"

GENERAL = Format(
    "list",
    in_template="",
    in_model_name="",
    form=f"<tool_call>[{_CALL}, ...]</tool_call>",
    write=_listed("<tool_call>", "</tool_call>"),
    describe=_flat_definitions,
    result="Result of {name}: {text}",
    after_results="Go on with my request. If you now have what you need, answer it in plain words.",
    trigger="<tool_call>",
)

RESULTS_ONLY = replace(
    GENERAL,
    name="results only",
    write=lambda _: "",
    result="Result of {name} for {arguments}: {text}",
    after_results="From these facts, answer: {request}",
)
"""For a step with no tools. A small model that is shown its earlier calls makes them again."""

# The first match wins.
FORMATS = (
    Format(
        "qwen-xml",
        in_template="<parameter=",
        in_model_name=r"qwen-?3(-coder|\.\d)",
        form="<tool_call>\n<function=...>\n<parameter=...>\n...\n</parameter>\n</function>\n</tool_call>",
        write=_each(
            lambda c: f"<tool_call>\n<function={c.name}>\n{_tagged(c, _QWEN_PAIR)}</function>\n</tool_call>"
        ),
    ),
    Format(
        "glm",
        in_template="<arg_key>",
        in_model_name=r"glm-?(4\.[5-9]|[5-9])",
        form=f"<tool_call>...\n{_GLM_PAIR.format(key='...', value='...')}</tool_call>",
        write=_each(lambda call: f"<tool_call>{call.name}\n{_tagged(call, _GLM_PAIR)}</tool_call>"),
    ),
    Format(
        "hermes",
        in_template=r"<tool_call>(?!\[)",
        in_model_name="qwen|qwq|hermes",
        form=f"<tool_call>\n{_CALL}\n</tool_call>",
        write=_each(lambda call: f"<tool_call>\n{as_json(call.as_json())}\n</tool_call>"),
        trigger="<tool_call>",
        one_call_a_trigger=True,
    ),
    Format(
        "mistral",
        in_template=r"\[TOOL_CALLS\]",
        in_model_name="mi[sx]tral|ministral|devstral|magistral",
        form=f"[TOOL_CALLS][{_CALL}, ...]",
        write=_listed("[TOOL_CALLS]"),
        result="[TOOL_RESULTS]{text}[/TOOL_RESULTS]",
    ),
    Format(
        "llama",
        in_template=r"<\|start_header_id\|>",
        in_model_name=r"llama-?[34]",
        form='{"name": ..., "parameters": {...}}',
        write=_each(lambda call: as_json({"name": call.name, "parameters": call.arguments})),
        result=GENERAL.result,
        after_results=GENERAL.after_results,
    ),
    Format(
        "granite",
        in_template=r"<\|tool_call\|>|<\|tool\|>",
        in_model_name="granite-?3|phi-?4-mini",
        form=f"<|tool_call|>[{_CALL}, ...]",
        write=_listed("<|tool_call|>"),
    ),
    Format(
        "python",
        in_template="<start_of_turn>",
        in_model_name="gemma",
        form="```tool_code\nfunction(argument=...)\n```",
        write=lambda calls: f"```tool_code\n{_each(python_call)(calls)}\n```",
        result="```tool_output\n{text}\n```",
    ),
)


def format_for(template: str, model_name: str) -> Format:
    by_template = (each for each in FORMATS if re.search(each.in_template, template))
    by_name = (each for each in FORMATS if re.search(each.in_model_name, model_name, re.IGNORECASE))
    return next(by_template, None) or next(by_name, GENERAL)


def calls_schema(tools: Sequence[Tool], *, single: bool = False, at_least: int = 1) -> Json:
    """Valid calls of these tools and nothing else: a list of them, or a `single` one."""
    parts = {f"t{index}": tool for index, tool in enumerate(tools)}
    call = {"anyOf": [_call_schema(tool, f"#/$defs/{key}") for key, tool in parts.items()]}
    listed = {"type": "array", "items": call, "minItems": at_least, "maxItems": MOST_CALLS_IN_A_REPLY}
    arguments = {
        # With no properties listed, a grammar would allow any.
        key: relocated({"additionalProperties": False} | tool.schema.closed, f"#/$defs/{key}")
        for key, tool in parts.items()
    }
    return (call if single else listed) | {"$defs": arguments}


def _call_schema(tool: Tool, arguments: str) -> Json:
    return {
        "type": "object",
        "properties": {"name": {"const": tool.name}, "arguments": {"$ref": arguments}},
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }
