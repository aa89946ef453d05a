"""The sandbox, and all that runs in it."""

import asyncio
import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toolloop
from scripts.scripted import Say, call
from toolloop import Options, ToolError, ToolLoopError, ToolMaker, answer_schema, function_tool, python_tool
from toolloop.code.maker import Shelf
from toolloop.code.signatures import signature_of
from toolloop.events import Streamed

from .using import asked, observed, used

CODE = Options(code_actions=True)
CALCULATOR = toolloop.calculator_tool()
DOUBLE = 'def double(n: int) -> int:\n    "Double a number."\n    return n * 2'


def block(code):
    return f"```python\n{code}\n```"


async def test_python_returns_what_was_printed_and_the_last_value():
    assert await used(python_tool(), {"code": block("  print('画')\n  6 * 7")}) == "画\n42"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("while True:\n  try: pass\n  except BaseException: pass", "endless loop"),
        ("import time\ntime.sleep(9)", "over 0.5 seconds"),
        ("x = 'a' * 10**10", "too much memory"),
        ("while True: print('a' * 10**4)", "printed too much"),
        ("def f(): f()\nf()", "RecursionError"),
        ("open(SECRET).read()", "Permission denied"),
        ("import os\nos.environ['PATH']", "not supported"),
        ("import socket", "Only math"),
        ("__import__('subprocess')", "Error"),
        ("x = 1\nx / 0", "ZeroDivisionError: division by zero (line 2: x / 0)"),
        ("def f(:", "SyntaxError"),
    ],
)
async def test_what_goes_wrong_is_an_observation(tmp_path, code, words):
    (tmp_path / "secret").write_text("hidden")
    tool = python_tool(0.5)
    result = await observed([tool], "run_python", code=code.replace("SECRET", repr(str(tmp_path / "secret"))))
    assert result.failed and words in result.text
    assert len(result.text) < 20_100
    assert await used(tool, {"code": "1 + 1"}) == "2"


async def test_cancel_frees_the_workers():
    spinning = [
        asyncio.ensure_future(used(python_tool(600), {"code": "while True: pass"})) for _ in range(10)
    ]
    await asyncio.sleep(0.5)
    for each in spinning:
        each.cancel()
    assert await asyncio.wait_for(used(python_tool(), {"code": "1"}), 60) == "1"


async def test_a_code_action_calls_tools_keeps_variables_and_answers(server, model):
    first = "Let me see.\n" + block("x = calculator(expression='6*7')") + "\nOutput: 99\n" + block("1/0")
    server.script(first, block("y = x * 2\nmissing"), block("final_answer(f'{y}!')\ncalculator('1')"))
    events = []
    with toolloop.watching(events.append):
        chat = await toolloop.run(asked(), model, [CALCULATOR], CODE)
    assert chat.answer == "84!"
    assert [result.text.partition(":")[0] for result in chat.results] == [
        "42",
        "calculator returned 42",
        "NameError",
        "84!",
    ]
    assert "".join(each.text for each in events if isinstance(each, Streamed)).strip() == "Let me see."
    assert "tools" not in server.requests[0]
    assert "def calculator(expression: str)" in server.requests[0]["messages"][0]["content"]


async def test_a_code_action_sees_wrong_arguments_and_failures_as_exceptions(server, model):
    code = "for e in ([1], '1/0'):\n  try: calculator(e)\n  except Exception as x: print(x)"
    server.script(block(code), "Plain words are an answer too.")
    chat = await toolloop.run(asked(), model, [CALCULATOR], CODE)
    assert "arguments of calculator are wrong" in chat.results[-1].text
    assert "divides by zero" in chat.results[-1].text


async def test_a_final_answer_must_fit_the_schema_even_on_the_last_step(server, model):
    server.script(block("final_answer({'n': 'many'})"), block("final_answer({'n': 3})"))
    options = Options(code_actions=True, output_schema=answer_schema("n: integer"))
    assert (await toolloop.run(asked(), model, (), options, max_steps=2)).answer == '{"n": 3}'


async def test_code_that_is_cut_off_or_only_thought_of_does_not_run(server, model):
    server.script(
        Say("```python\nfinal_answer(12", ending="length"), f"<think>{block('final_answer(1)')}</think>Two."
    )
    assert (await toolloop.run(asked(), model, (), CODE)).answer == "Two."


async def test_a_loop_of_calls_ends(server, model):
    server.script(block("while True: calculator('1')"), "Sorry.")
    assert "over 100 times" in (await toolloop.run(asked(), model, [CALCULATOR], CODE)).results[-1].text


async def test_a_pasted_function_is_read_and_not_run_on_the_host(tmp_path):
    source = f'''
from typing import Optional
def helper(x): return x
@tool
def 缩放(size: list[int], by=2, *, mode: "Literal['a', 'b']" = "a", note: Optional[str] = None):
    """Scale
    a size.

    Args:
        size (list): Width
            and height.
        by: The factor.
    """
    return {{"size": [helper(side) * by for side in size]}}
def last(trap=open({str(tmp_path / "ran")!r}, "w")): pass
'''
    tool = function_tool(source)
    assert (tool.name, tool.description, tool.required) == ("缩放", "Scale a size.", ["size"])
    assert tool.properties == {
        "size": {"description": "Width and height.", "type": "array", "items": {"type": "integer"}},
        "by": {"description": "The factor.", "type": "number", "default": 2},
        "mode": {"enum": ["a", "b"], "default": "a"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    }
    assert (await observed([tool], "缩放", size=[1])).failed
    assert not (tmp_path / "ran").exists()
    assert json.loads(await used(function_tool(source.partition("def last")[0]), {"size": [1, 2]})) == {
        "size": [2, 4]
    }


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "no plain function"),
        ("def f(*a): pass", "plain name"),
        ("def f(a: Path): pass", "type Path"),
        ("def f(", "line 1"),
    ],
)
def test_a_function_that_cannot_be_a_tool(source, words):
    with pytest.raises(ToolLoopError, match=words):
        function_tool(source)


@given(st.lists(st.sampled_from([*"[],|='\"1 \0", "int", "list", "Literal", "Optional", "None", "..."])))
def test_any_signature_is_read_or_refused(pieces):
    try:
        signature = signature_of(f"def f(a: {''.join(pieces)}): pass")
    except ToolError:
        return
    assert json.dumps(signature.parameters) and signature.name == "f"


async def test_the_decorator():
    @toolloop.tool
    async def paint(width: int, style: Literal["oil", "ink"] = "oil"):
        """Paint.

        :param width: In pixels.
        """
        return [width, style]

    assert (paint.description, paint.required) == ("Paint.", ["width"])
    assert paint.properties["width"] == {"description": "In pixels.", "type": "integer"}
    assert await used(paint, {"width": 3}) == '[3, "oil"]'


async def test_a_made_tool_is_used_in_a_later_step_and_a_later_run(server, model, tmp_path):
    server.script(call("make_tool", code=DOUBLE, example="double(2)"), call("double", n=21), "Done.")
    chat = await toolloop.run(asked(), model, [ToolMaker(Shelf(tmp_path, "Mine"))])
    assert [result.text[-2:] for result in chat.results] == [" 4", "42"]
    server.script(call("double", n=4), "Done.")
    assert (await toolloop.run(asked(), model, [ToolMaker(Shelf(tmp_path, "mine"))])).results[0].text == "8"
    assert not list(ToolMaker(Shelf(tmp_path, "other")).brings(asked()))


async def test_a_made_tool_must_work_and_cannot_replace_a_wired_one(server, model, tmp_path):
    usurper = DOUBLE.replace("double", "calculator")
    Shelf(tmp_path, "x").keep("calculator", usurper)
    making = (
        call("make_tool", code=usurper, example="calculator(1)"),
        call("make_tool", code=DOUBLE, example="double()"),
    )
    server.script(*making, call("calculator", expression="1+2"), "Done.")
    chat = await toolloop.run(asked(), model, [ToolMaker(Shelf(tmp_path, "x")), CALCULATOR])
    assert [result.failed or result.text for result in chat.results] == [True, True, "3"]
    assert [tool.name for tool in chat.tools] == ["make_tool", "calculator"]


async def test_code_with_no_fence_is_code_unless_it_is_cut_off(server, model):
    server.script(Say("print(1)\nx = 12", ending="length"), "x = calculator('6*7')\nfinal_answer(x)")
    chat = await toolloop.run(asked(), model, [CALCULATOR], CODE)
    assert (chat.answer, len(chat.steps)) == ("42", 4)
