import json
import re

import pytest

import toolloop
from scripts.scripted import Fail, Say, call
from toolloop import Call, Options, Sampling, ToolLoopError, answer_schema
from toolloop.events import Streamed

from .using import asked

CALCULATOR = [toolloop.calculator_tool()]
IN_PROMPT = Options(tools_in_prompt=True)
TEXT_CALL = '<tool_call>[{"name": "calculator", "arguments": {"expression": "1+1"}}]</tool_call>'
ONE_PLUS_ONE = (Call("calculator", {"expression": "1+1"}),)
NO_TOOLS = Fail(400, {"error": "m does not support tools"})


async def test_text_reasoning_calls_and_usage(server, any_wire):
    server.script(Say("先算\u2028一下", calls=[("calculator", {"expression": "1+1"})] * 2, reasoning="Hm."))
    reply = (await toolloop.think(asked(), any_wire, CALCULATOR)).last
    assert (reply.text, reply.reasoning, reply.calls) == ("先算\u2028一下", "Hm.", ONE_PLUS_ONE * 2)
    assert (reply.mode, reply.usage.input_tokens, reply.usage.output_tokens) == ("native", 11, 5)


async def test_a_call_that_leaks_into_text_runs_and_is_never_shown(server, any_wire):
    server.script(f"One moment. {TEXT_CALL}\nObservation: 3\nIt is 3.")
    events = []
    with toolloop.watching(events.append):
        chat = await toolloop.think(asked(), any_wire, CALCULATOR)
    assert (chat.pending, chat.last.text) == (ONE_PLUS_ONE, "One moment.")
    assert "".join(each.text for each in events if isinstance(each, Streamed)).strip() == "One moment."


async def test_auto_falls_back_once(server, any_wire):
    server.script(NO_TOOLS, TEXT_CALL, "Two.")
    chat = await toolloop.run(asked(), any_wire, CALCULATOR)
    assert (chat.answer, chat.last.mode) == ("Two.", "prompt")
    assert ["tools" in body for body in server.requests] == [True, False, False]
    assert not re.search('"role": "tool"|tool_result|function_call_output', chat.request)


async def test_disable_names_the_toggle(server, any_wire):
    server.script(NO_TOOLS)
    with pytest.raises(ToolLoopError, match="is_tools_in_sys_prompt"):
        await toolloop.think(asked(), any_wire, CALCULATOR, Options(tools_in_prompt=False))


async def test_a_broken_call_is_repaired_under_a_grammar(server, model):
    server.script(TEXT_CALL.replace("expression", "sum"), TEXT_CALL[11:-12])
    chat = await toolloop.think(asked(), model, CALCULATOR, IN_PROMPT)
    assert chat.pending == ONE_PLUS_ONE
    assert ["response_format" in body for body in server.requests] == [False, True]
    assert "expression" in server.requests[1]["messages"][-1]["content"]


async def test_repairs_end_after_two(server, any_wire):
    server.script(call("launch", at="dawn"))
    with pytest.raises(ToolLoopError, match=r"3 tries\. There is no tool called launch"):
        await toolloop.think(asked(), any_wire, CALCULATOR)
    assert len(server.requests) == 3


async def test_a_refused_grammar_is_dropped(server, model):
    server.reply = lambda body: (
        Fail(400, {"error": "unknown field"}) if "response_format" in body else '{"n": 1}'
    )
    chat = await toolloop.think(asked(), model, (), Options(output_schema=answer_schema("n: integer")))
    assert chat.answer == '{"n": 1}'


@pytest.mark.parametrize("in_prompt", [True, False])
async def test_output_schema_together_with_tools(server, model, in_prompt):
    server.script(TEXT_CALL, "It is two.", '```json\n{"n": 20}\n```', '{"n": "2"}')
    options = Options(in_prompt, output_schema=answer_schema("n: integer 1-9"))
    assert (await toolloop.run(asked(), model, CALCULATOR, options)).answer == '{"n": 2}'
    assert ["response_format" in body for body in server.requests] == [False, False, True, True]


async def test_fifty_tools_with_names_that_the_api_forbids(server, model):
    names = [f"查询.{number}" for number in range(48)] + ["a.b", "a_b"]
    tools = toolloop.mock_tools(json.dumps([{"name": name} for name in names]), "")
    server.reply = lambda body: Say(calls=[(tool["function"]["name"], {}) for tool in body["tools"]])
    assert [each.name for each in (await toolloop.think(asked(), model, tools)).pending] == names
    assert all(tool["function"]["name"].isascii() for tool in server.requests[0]["tools"])


async def test_unset_sampling_is_not_sent_and_a_large_seed_fits(server, model):
    server.script("Yes.")
    await toolloop.think(asked(), model, (), Options(sampling=Sampling(seed=2**64 - 1)))
    assert server.requests[0].keys() == {"model", "messages", "stream", "stream_options", "seed"}
    assert 0 <= server.requests[0]["seed"] < 2**31


async def test_ollamas_window_only_grows(server, ollama_model):
    server.script("Yes.")
    for question in ("short", "long " * 6000, "short"):
        await toolloop.think(asked(question), ollama_model)
    assert [body["options"]["num_ctx"] for body in server.requests] == [4096, 16384, 16384]


async def test_loopback_skips_the_proxy(server, model, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", "")
    server.script("Yes.")
    await toolloop.think(asked(), model)
    assert server.seen[-1].raw_path == "/v1/chat/completions"


async def test_auto_falls_back_when_the_server_swallows_a_call(server, any_wire):
    server.script("", TEXT_CALL)
    assert (await toolloop.think(asked(), any_wire, CALCULATOR)).pending == ONE_PLUS_ONE
    assert ["tools" in body for body in server.requests] == [True, False]
