"""Each mistake fails on the right node, with its cause and remedy."""

import pytest

from scripts.processes import free_port
from scripts.scripted import Fail, Say, call

CALLS = call("calculator", expression="1")


def test_server_not_running(host, g):
    g.set(g.model, base_url=f"http://127.0.0.1:{free_port()}/v1")
    loop = g.loop()
    answer = g.preview(loop.end)
    assert host.fails(g, loop.llm, "Cannot connect", "Start the server").shown(answer) == []


def test_unknown_model(host, server, g):
    server.script(Fail(404, {"error": {"message": "The model `m` does not exist"}}))
    host.fails(g, g.loop().llm, "no model 'm'", "Check its name")


def test_unknown_local_model(host, g):
    model = g.add("LocalModel", model="not a model")
    g.loop(model=model)
    host.fails(g, model, "not a model", "Check its id")


def test_a_cut_off_reply_is_not_the_answer(host, server, g):
    server.script(Say("The first half", ending=None))
    host.fails(g, g.loop().llm, "cut off")


@pytest.mark.parametrize(("template", "cause"), [("{% if %}", "line 1"), ("{{ who }}", "Connect something")])
def test_bad_template(host, g, template, cause):
    text = g.add("PromptTemplate", template=template)
    g.loop(prompt=text)
    host.fails(g, text, cause)


def test_a_variable_with_the_hosts_name(host, g):
    g.preview(g.add("PromptTemplate", template="{{ cls }}"))
    assert "Give the variable another" in str(host.attempt(g).rejected)


def test_bad_mock_tool(host, g):
    mock = g.add("MockTool", definition='{"name": "a",}')
    g.loop(tools=[mock])
    host.fails(g, mock, "not valid JSON", "line 1", "this form")


def test_nothing_to_reply_to(host, g):
    host.fails(g, g.loop(prompt=" ").llm, "nothing to reply to", "Fill in the prompt")


def test_two_tools_of_one_name(host, g):
    host.fails(g, g.loop(tools=[g.add("MockTool"), g.add("MockTool", result="x")]).llm, "Two tools")


def test_calls_that_no_node_receives(host, server, g):
    server.script(CALLS)
    llm = g.llm(tools=[g.add("CalculatorTool")])
    g.preview(llm[1])
    host.fails(g, llm, "no node receives", "Run Tools")


def test_calls_that_reach_loop_end_unrun(host, server, g):
    server.script(CALLS)
    loop = g.loop()
    g.set(loop.end, chat=loop.llm)
    host.fails(g, loop.end, "have not run", "Connect Run Tools")


def test_calls_that_reach_a_second_llm_unrun(host, server, g):
    server.script(CALLS)
    second = g.llm(chat=g.llm(tools=[g.add("CalculatorTool")]))
    g.preview(second[1])
    host.fails(g, second, "have not run", "Connect Run Tools")


def test_an_llm_that_does_not_take_the_loops_chat(host, server, g):
    loop = g.loop()
    del g.prompt[loop.llm.id]["inputs"]["chat"]
    host.fails(g, loop.end, f"LLM (node {loop.llm.id})", "does not take its chat from Loop Start")
    assert not server.requests


def test_a_node_after_the_loop_that_reads_its_body(host, server, g):
    loop = g.loop()
    after = g.add("PromptTemplate", template="{{ a }}{{ b }}", a=loop.end, b=loop.act[1])
    g.preview(after)
    host.fails(g, loop.end, f"(node {after.id}) comes after the loop", "a value of Loop End")
    assert not server.requests


def test_a_chat_that_does_not_come_back(host, g):
    loop = g.loop()
    g.preview(loop.llm[1])
    del g.prompt[loop.end.id]["inputs"]["chat"]
    host.fails(g, loop.end, "none comes back")


def test_a_loop_with_no_end(host, g):
    start = g.add("LoopStart")
    g.preview(g.llm(chat=start[1])[1])
    host.fails(g, start, "0 Loop End nodes")


def test_an_error_in_the_body_is_pinned_on_its_own_node(host, g):
    start = g.add("LoopStart", value=g.host("PrimitiveString", value="bad"))
    fussy = g.host("Fussy", text=start[3])
    g.add("LoopEnd", flow=start, value=fussy)
    assert host.attempt(g).error["node_id"] == fussy.id


def test_a_workflow_cannot_drive_the_internal_nodes(host, g):
    g.preview(g.add("Emit", values="anything"))
    assert "ToolLoop's own use" in host.attempt(g).error["exception_message"]
