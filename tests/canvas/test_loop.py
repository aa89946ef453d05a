import json

import pytest

from scripts.scripted import Say, call

from .wired import last, results


def test_thinks_acts_and_answers(host, server, g):
    server.script(call("calculator", expression="6*7"), call("calculator", expression="42+1"), "It is 43.")
    loop = g.loop()
    answer, seen, inner = g.preview(loop.end), g.preview(loop.act[1]), g.preview(loop.llm[1])
    run = host.run(g)
    assert run.shown(answer) == run.shown(inner) == ["It is 43."]
    assert run.shown(seen) == ["42", "43", ""]
    assert [each["role"] for each in server.requests[-1]["messages"]] == ["user", *["assistant", "tool"] * 2]
    lit = [event["display_node"] for event in run.of_type("executing")]
    assert lit.count(loop.llm.id) >= 3


def test_runs_every_call_of_a_reply_and_reports_a_tools_failure(host, server, g):
    both = [("calculator", {"expression": "1/0"}), ("calculator", {"expression": "2+2"})]
    server.script(Say(calls=both), "Done.")
    g.loop()
    host.run(g)
    assert results(server.requests[1]) == ["Error: The expression divides by zero.", "4"]


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_the_last_step_asks_for_an_answer(host, server, g, kind):
    server.reply = lambda body: "Enough." if "last step" in last(body) else call("calculator", expression="1")
    answer = g.preview(g.runner(kind, max_steps=3, tools=[g.add("CalculatorTool")]))
    assert host.run(g).shown(answer) == ["Enough."]
    assert len(server.requests) == 3


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_max_steps_fails_the_run(host, server, g, kind):
    server.script(call("calculator", expression="1"))
    runner = g.runner(kind, max_steps=2, tools=[g.add("CalculatorTool")])
    answer = g.preview(runner)
    run = host.fails(g, runner, "max_steps (2)", "Raise")
    assert run.shown(answer) == []
    assert [event["text"] for event in run.of_type("toolloop.live") if event["type"] == "result"] == ["1"]


def counting(g, start_value, limit, max_steps=10):
    start = g.add("LoopStart", max_steps=max_steps, value=start_value)
    more = g.host("SumAndAtLeast", a=start[3], b=1)
    enough = g.host("SumAndAtLeast", a=more, b=limit)
    return start, g.add("LoopEnd", flow=start, value=more, until=enough[1])


@pytest.mark.parametrize(("limit", "expected"), [(3, ["3", "True"]), (99, ["10", "False"])])
def test_carries_a_value_until(host, g, limit, expected):
    _, end = counting(g, g.host("PrimitiveInt", value=0), limit)
    value, finished = g.preview(end[4]), g.preview(end[3])
    run = host.run(g)
    assert run.shown(value) + run.shown(finished) == expected


def test_a_carried_value_that_looks_like_a_link(host, g):
    start = g.add("LoopStart", value=g.host("ListOf", items='[["hello", 1]]'))
    end = g.add("LoopEnd", flow=start, value=start[3], until=g.host("SumAndAtLeast", a=start[2], b=2)[1])
    value = g.preview(end[4])
    assert json.loads(host.run(g).shown(value)[0].replace("'", '"')) == ["hello", 1]


@pytest.mark.parametrize("inner_reads_outer", [True, False])
def test_nested_loops(host, g, inner_reads_outer):
    outer = g.add("LoopStart", value=g.host("PrimitiveInt", value=100 + inner_reads_outer))
    inner = g.add("LoopStart", **({"value_2": outer[2]} if inner_reads_outer else {}))
    both = g.add("PromptTemplate", template="{{ a }}.{{ b }}", a=outer[2], b=inner[2])
    shown = g.preview(both)
    inner_end = g.add("LoopEnd", flow=inner, value=both, until=g.host("SumAndAtLeast", a=inner[2], b=2)[1])
    end = g.add("LoopEnd", flow=outer, value=inner_end[4], until=g.host("SumAndAtLeast", a=outer[2], b=3)[1])
    final = g.preview(end[4])
    run = host.run(g)
    assert run.shown(shown) == ["1.1", "1.2", "2.1", "2.2", "3.1", "3.2"]
    assert run.shown(final) == ["3.2"]


def test_one_loop_after_another(host, g):
    _, first = counting(g, g.host("PrimitiveInt", value=1), 4)
    _, second = counting(g, first[4], 7)
    value = g.preview(second[4])
    assert host.run(g).shown(value) == ["7"]


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_each_item_of_a_list_loops_until_its_own_answer(host, server, g, kind):
    def reply(body):
        wanted = int(body["messages"][0]["content"])
        return call("calculator", expression="1") if len(results(body)) < wanted else f"after {wanted}"

    server.reply = reply
    prompts = g.host("ListOf", items='["2", "0", "3", "1"]')
    answer = g.preview(g.runner(kind, prompt=prompts, tools=[g.add("CalculatorTool")]))
    assert host.run(g).shown(answer) == ["after 2", "after 0", "after 3", "after 1"]
    assert len(server.requests) == 3 + 1 + 4 + 2


def test_a_list_of_carried_values(host, g):
    _, end = counting(g, g.host("ListOf", items="[0, 7, 2]"), 5, max_steps=4)
    value, finished = g.preview(end[4]), g.preview(end[3])
    run = host.run(g)
    assert run.shown(value) == ["4", "8", "5"]
    assert run.shown(finished) == ["False", "True", "True"]


def test_what_feeds_a_loop_runs_once(host, server, g):
    server.script(call("calculator", expression="1"), call("calculator", expression="2"), "Done.")
    g.loop(system=g.logged(g.host("PrimitiveString", value=server.url), "persona"))
    host.run(g)
    assert host.log("persona") == [server.url]


def test_refines_until_the_judge_agrees(host, server, g):
    server.script("draft 1", '{"good": false}', "draft 2", 'Sure: {"good": "true"}')
    start = g.add("LoopStart")
    writer = g.llm(chat=start[1], prompt="Write.")
    judge = g.llm(prompt=writer[1], output_schema="good: boolean")
    end = g.add("LoopEnd", flow=start, chat=writer, until=g.add("GetField", json=judge[1], field="good")[3])
    answer = g.preview(end)
    assert host.run(g).shown(answer) == ["draft 2"]
    assert [each["content"] for each in server.requests[2]["messages"]] == ["Write.", "draft 1", "Write."]


def test_until_waits_for_the_answer_of_a_tool_loop(host, server, g):
    server.script(call("calculator", expression="1"), '{"good": false}', '{"good": true}')
    loop = g.loop(output_schema="good: boolean")
    g.set(loop.end, until=g.add("GetField", json=loop.llm[1], field="good")[3])
    answer = g.preview(loop.end)
    assert host.run(g).shown(answer) == ['{"good": true}']


@pytest.mark.full
def test_a_thousand_steps(host, g):
    _, end = counting(g, g.host("PrimitiveInt", value=0), 1000, max_steps=1000)
    value = g.preview(end[4])
    assert host.run(g).shown(value) == ["1000"]


def test_comfyuis_progress_messages_do_not_grow_with_the_steps(host, server, g):
    server.reply = lambda body: "Done." if len(results(body)) == 30 else call("calculator", expression="1")
    g.loop(max_steps=40)
    assert max(len(event["nodes"]) for event in host.run(g).of_type("progress_state")) < 20
