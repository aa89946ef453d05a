import json
import time

import pytest

from scripts.provision import PACK
from scripts.scripted import Say, call
from scripts.write_help import help_files

from .wired import last, results


def test_every_input_and_output_has_a_tooltip(host):
    ours = {
        key: info for key, info in host.request("GET", "/object_info").json().items() if "ToolLoop_" in key
    }
    assert len(ours) >= 20
    for key, info in ours.items():
        inputs = {**info["input"].get("required", {}), **info["input"].get("optional", {})}
        assert all(spec[1].get("tooltip") for spec in inputs.values()), key
        assert info.get("dev_only") or (info["description"] and all(info["output_tooltips"])), key


def test_the_help_pages_are_up_to_date(comfy):
    for name, text in help_files(comfy.request("GET", "/object_info").json()).items():
        assert (PACK / name).read_text("utf-8") == text, "Run python -m scripts.write_help"
        assert ": \n" not in text, f"{name}: every node needs an example workflow"


def test_the_llms_outputs(host, server, g):
    server.script(Say("<think>Hm.</think>Let me see.", calls=[("get_price", {"item": "墨"})]))
    llm = g.llm(tools=[g.add("MockTool")])
    shown = [g.preview(llm[slot]) for slot in (1, 2, 3)] + [g.preview(g.add("RunTools", chat=llm)[1])]
    calls = '[{"name": "get_price", "arguments": {"item": "墨"}}]'
    assert list(map(host.run(g).shown, shown)) == [[], ["Hm."], [calls], ["墨 costs $12."]]


def test_inspect_shows_the_request_as_sent_and_real_tool_messages(host, server, g):
    server.script('<tool_call>[{"name": "calculator", "arguments": {"expression": "2**5"}}]', "32.")
    inspect = g.add("Inspect", chat=g.loop(is_tools_in_sys_prompt="enable").end[1])
    shown, run = [g.preview(inspect[slot]) for slot in range(3)], host.run(g)
    request, messages, trace = (json.loads(run.shown(each)[0]) for each in shown)
    assert request == server.requests[-1]
    assert "tools" not in request
    assert [each["role"] for each in request["messages"]] == ["system", "user", "assistant", "user"]
    assert [each["role"] for each in messages] == ["user", "assistant", "tool", "assistant"]
    assert trace["usage"] == {"requests": 2, "input_tokens": 22, "output_tokens": 10}


def test_messages_and_a_second_persona(host, server, g):
    server.script("First.", "Second.")
    chat = g.add("Message", role="system", text="Be a poet.")
    chat = g.add("Message", role="assistant", text="A.", chat=g.add("Message", text="Q?", chat=chat))
    first = g.llm(chat=chat, prompt="Go.", tools=[g.add("CalculatorTool")])
    g.preview(g.llm(chat=first, system="Be a critic.", prompt="Judge.", tools=[g.add("MockTool")])[1])
    host.run(g)
    said = [[each["content"] for each in body["messages"]] for body in server.requests]
    assert said == [
        ["Be a poet.", "Q?", "A.", "Go."],
        ["Be a critic.", "Q?", "A.", "Go.", "First.", "Judge."],
    ]
    assert [tool["function"]["name"] for tool in server.requests[1]["tools"]] == ["get_price"]


def test_planning(host, server, g):
    step = call("calculator", expression="1")
    server.script("1. Add.", step, step, "2. Finish.", "Done.")
    answer = g.preview(g.agent(planning_interval=2, tools=[g.add("CalculatorTool")]))
    assert host.run(g).shown(answer) == ["Done."]
    assert ["numbered plan" in last(body) for body in server.requests] == [True, False, False, True, False]
    assert "1. Add." in json.dumps(server.requests[-1])


def test_prompt_template_keeps_pasted_json(host, g):
    template = '{"a":{"b":{{ 数 }}}} {{"c":1}} {#fff} {x|y} // z'
    shown = g.preview(g.add("PromptTemplate", template=template, 数=g.host("PrimitiveInt", value=3)))
    assert host.run(g).shown(shown) == ['{"a":{"b":3}} {{"c":1}} {#fff} {x|y} // z']


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_load_prompt_reads_a_file_as_people_save_it(host, g, encoding):
    file = host.base / "input" / "prompts" / "Poet.TXT"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes("你是一位诗人。\r\nBe brief.\r\n".encode(encoding))
    shown = g.preview(g.add("LoadPrompt", name="poet"))
    assert host.run(g).shown(shown) == ["你是一位诗人。\nBe brief."]
    file.write_text("Changed.")
    assert host.run(g).shown(shown) == ["Changed."]


def test_load_prompt_lists_what_there_is(host, g):
    prompt = g.add("LoadPrompt", name="../../log")
    g.preview(prompt)
    host.fails(g, prompt, "There is no prompt", "critic")


def test_get_field_gives_typed_sockets(host, g):
    document = g.host("PrimitiveString", value='{"a": {"score": 7}, "tags": ["x", "y"]}')
    score, tag = (g.add("GetField", json=document, field=field) for field in ("a.score", "tags.1"))
    shown = [g.preview(each) for each in (score[0], score[1], score[2], tag)]
    assert list(map(host.run(g).shown, shown)) == [["7"], ["7"], ["7.0"], ["y"]]
    g.preview(tag[1])
    host.fails(g, tag, "no integer")


def test_a_list_runs_side_by_side_and_keeps_its_order(host, server, g):
    server.reply = lambda body: Say(f"re {last(body)}", wait=0.3 - int(last(body)) / 50)
    g.set(g.model, parallel=4)
    shown = g.preview(g.llm(prompt=g.host("ListOf", items=json.dumps(list(map(str, range(12))))))[1])
    assert host.run(g).shown(shown) == [f"re {number}" for number in range(12)]
    assert server.most_in_flight == 4


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_cancel_stops_a_silent_server(host, server, g, kind):
    server.script(call("calculator", expression="1"), Say("never", wait=3600))
    answer = g.preview(g.runner(kind, tools=[g.add("CalculatorTool")]))

    def cancel(event):
        if event["data"].get("step") == 2:
            while not server.in_flight:
                time.sleep(0.01)
            host.request("POST", "/interrupt")

    assert host.attempt(g, cancel).of_type("execution_interrupted")
    server.reply = lambda body: "Back." if results(body) else call("calculator", expression="1")
    assert host.run(g).shown(answer) == ["Back."]
    assert server.in_flight == 0
