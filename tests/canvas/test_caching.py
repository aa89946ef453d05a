import pytest

from scripts.scripted import call

from .wired import results

BOTH = pytest.mark.parametrize("kind", ["agent", "loop"])


@pytest.fixture(autouse=True)
def two_steps(server):
    server.reply = lambda body: "Two." if results(body) else call("calculator", expression="1+1")


def requests_of_a_run(host, server, g):
    before = len(server.requests)
    host.run(g)
    return len(server.requests) - before


@BOTH
def test_an_unchanged_graph_asks_nothing_and_a_new_seed_asks_again(host, server, g, kind):
    answer = g.preview(g.runner(kind, tools=[g.add("CalculatorTool")]))
    assert [requests_of_a_run(host, server, g) for _ in range(2)] == [2, 0]
    assert host.run(g).shown(answer) == ["Two."]
    asker = next(node for node in g.prompt.values() if "prompt" in node["inputs"])
    asker["inputs"]["seed"] = 5
    assert requests_of_a_run(host, server, g) == 2
    assert [body["seed"] for body in server.requests] == [0, 1, 5, 6]


@BOTH
def test_a_wired_clock_asks_again(host, server, g, kind):
    g.preview(g.runner(kind, tools=[g.add("CalculatorTool"), g.add("TimeTool")]))
    assert [requests_of_a_run(host, server, g) for _ in range(2)] == [2, 2]


def test_a_loop_runs_whole_or_not_at_all(host, server, g):
    loop = g.loop()
    host.run(g)
    g.set(loop.end, value=loop.act[1])
    assert requests_of_a_run(host, server, g) == 2
    g.preview(loop.end)
    assert requests_of_a_run(host, server, g) == 0
    inside = g.preview(loop.act[1])
    assert host.run(g).shown(inside) == ["2", ""]


def test_a_loop_is_reused_after_another_graph_was_edited_around_it(host, server, g):
    loop = g.loop()
    after = g.add("PromptTemplate", template="{{ a }}!", a=loop.end)
    shown = g.preview(after)
    host.run(g)
    g.set(after, template="{{ a }}?")
    assert host.run(g).shown(shown) == ["Two.?"]
    assert len(server.requests) == 2
