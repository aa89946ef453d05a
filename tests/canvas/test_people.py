import time

import pytest

from scripts.scripted import Say, call

from .wired import live, results

TWO_CALLS = Say(calls=[("calculator", {"expression": each}) for each in ("1+1", "2+2")])


def when_asked(host, respond):
    def on_event(event):
        if event["data"].get("text") == "Waiting for you":
            respond(host.ask("questions")[0])

    return on_event


def answering(host, answer):
    return when_asked(host, lambda question: host.ask("answer", id=question["id"], answer=answer))


def approving(g, kind, **inputs):
    if kind == "agent":
        agent = g.agent(approve=True, tools=[g.add("CalculatorTool")])
        g.preview(agent)
        return agent
    loop = g.loop()
    approve = g.add("Approve", chat=loop.llm, **inputs)
    g.set(loop.act, chat=approve)
    return approve


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_one_call_is_edited_and_another_refused(host, server, g, kind):
    def respond(question):
        wrong = [{"allow": True, "arguments": {"sum": 1}}] * 2
        assert (
            "wrong"
            in host.request("POST", "/toolloop/answer", json={"id": question["id"], "answer": wrong}).text
        )
        verdicts = [
            {"allow": True, "arguments": {"expression": "5*5"}},
            {"allow": False, "reason": "Too dear."},
        ]
        host.ask("answer", id=question["id"], answer=verdicts)

    server.script(TWO_CALLS, "Done.")
    approving(g, kind)
    host.run(g, when_asked(host, respond))
    assert results(server.requests[1]) == ["25", "Error: The user refused this call. Too dear."]


@pytest.mark.parametrize(("answer", "shown"), [("a red fox", ["a red fox"]), (None, [])])
def test_a_text_is_corrected_or_refused(host, server, g, answer, shown):
    preview = g.preview(g.add("Approve", text=g.host("PrimitiveString", value=server.url))[1])
    assert host.run(g, answering(host, answer)).shown(preview) == shown


def test_a_timeout_or_a_cancel_is_no_approval(host, server, g):
    server.script(TWO_CALLS)
    approve = approving(g, "loop", timeout=1)
    assert not live(host.fails(g, approve, "Nobody answered"), "result")
    g.set(approve, timeout=600)
    run = host.attempt(g, when_asked(host, lambda _: host.request("POST", "/interrupt")))
    assert run.of_type("execution_interrupted") and not live(run, "result")
    assert host.ask("questions") == []


def test_a_run_with_no_page_is_no_approval_even_inside_a_tool(host, server, g):
    server.script(call("ask", task="x"), TWO_CALLS, "Done.")
    inner = g.agent(prompt=g.add("Argument", name="task"), approve=True, tools=[g.add("CalculatorTool")])
    g.preview(g.agent(tools=[g.add("GraphTool", name="ask", result=inner)]))
    run = host.request("POST", "/prompt", json={"prompt": g.prompt}).json()["prompt_id"]
    while not (history := host.request("GET", f"/history/{run}").json()):
        time.sleep(0.05)
    assert "no page queued this run" in str(history[run]["status"])
    assert len(server.requests) == 2


def test_ask_user(host, server, g):
    server.script(call("ask_user", question="Which colour?"), "Done.")
    g.preview(g.agent(tools=[g.add("AskUserTool")]))
    host.run(g, answering(host, "琥珀色"))
    assert results(server.requests[1]) == ["琥珀色"]
