"""Memory and knowledge, on the canvas."""

import base64
import json
import uuid

import pytest

from scripts.scripted import Say, call

from .wired import last, results


@pytest.fixture
def name():
    return uuid.uuid4().hex


def stored(host, name):
    return [message["role"] for message in host.ask("memory", name=name)]


@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_each_run_adds_its_turn_once(host, server, g, name, kind):
    server.reply = lambda body: (
        "Two." if body["messages"][-1]["role"] == "tool" else call("calculator", expression="2")
    )
    memory, tools = g.add("LoadMemory", name=name), [g.add("CalculatorTool")]
    if kind == "agent":
        end = g.agent(chat=memory, tools=tools)
    else:
        loop = g.loop()
        g.set(loop.start, chat=memory)
        end = loop.end
    answer, _ = (
        g.preview(g.add("SaveMemory", chat=end[1])),
        g.add("SaveMemory", chat=g.logged(end[1], "twin")),
    )
    assert [host.run(g).shown(answer) for _ in range(2)] == [["Two."]] * 2
    assert stored(host, name) == ["user", "assistant", "tool", "assistant"] * 2
    assert results(server.requests[2]) == ["2"]


@pytest.mark.parametrize("ending", ["execution_error", "execution_interrupted"])
def test_a_run_that_fails_after_saving_saves_nothing(host, server, g, name, ending):
    server.script("bad", Say(wait=600))
    saved = g.add("SaveMemory", chat=g.agent(chat=g.add("LoadMemory", name=name))[1])
    after = g.host("Fussy", text=saved) if ending == "execution_error" else g.llm(prompt=saved)
    g.preview(after)

    def cancel(event):
        if event["data"].get("type") == "asking" and event["data"]["node"] == after.id:
            assert stored(host, name)
            host.request("POST", "/interrupt")

    assert host.attempt(g, cancel).of_type(ending)
    assert stored(host, name) == []


def test_import_summarise_and_clear(host, server, g, name):
    turns = [{"role": role, "content": f"{role} {n}"} for n in range(4) for role in ("user", "assistant")]
    host.ask("memory/import", name=name, file=base64.b64encode(json.dumps(turns).encode("utf-16")).decode())
    server.script("They counted.", "Yes.")
    g.preview(g.agent(chat=g.add("LoadMemory", name=name, summarizer=g.model, keep_turns=1)))
    host.run(g)
    assert "user 2" in last(server.requests[0])
    assert [each["content"][-8:] for each in server.requests[1]["messages"]] == [
        "counted.",
        "user 3",
        "istant 3",
        "Hi",
    ]
    assert host.ask("memory", name=name) == turns
    host.ask("memory/clear", name=name)
    assert stored(host, name) == []


def test_a_chat_from_no_memory(host, g):
    host.fails(g, g.add("SaveMemory", chat=g.add("Message", text="Hi")), "Start it with Load Memory")


def test_documents_are_read_again_only_when_they_change(host, server, g, name):
    (folder := host.base / "input" / name).mkdir()
    (folder / "a.txt").write_text("The kiln is blue.")
    (folder / "b.pdf").write_text("Not a PDF.")
    server.reply = lambda body: results(body)[0] if results(body) else call("search_documents", query="kiln")
    documents = g.add("Documents", path=name)
    answer, report = g.preview(g.agent(tools=[documents])), g.preview(documents[2])
    found = g.preview(g.add("Retrieve", index=documents[1], query="kiln"))
    run = host.run(g)
    assert run.shown(answer) == run.shown(found) == ["[a.txt]\nThe kiln is blue."]
    assert "b.pdf is broken" in run.shown(report)[0]
    host.run(g)
    assert len(server.requests) == 2
    (folder / "a.txt").write_text("The kiln is red.")
    assert host.run(g).shown(answer) == ["[a.txt]\nThe kiln is red."]


@pytest.mark.parametrize(("kind", "field"), [("Documents", "path"), ("KnowledgeGraph", "file")])
@pytest.mark.parametrize("path", ["../log.txt", "samples/../../log.txt"])
def test_knowledge_stays_inside_the_allowed_folders(host, g, kind, field, path):
    node = g.add(kind, **{field: path})
    g.preview(g.agent(tools=[node]))
    host.fails(g, node, "outside")


def test_the_part_of_a_graph_that_was_used_is_drawn(host, server, g):
    server.script(call("query_graph", entity="Lin Yue"), "Known.")
    picture = g.host(
        "PreviewImage", images=g.add("DrawGraph", chat=g.agent(tools=[g.add("KnowledgeGraph")])[1])
    )
    assert len(host.run(g).shown(picture, "images")) == 1
