import json
import sqlite3
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import toolloop
from scripts.provision import PACK
from toolloop import Call, Chat, Chats, Message, Picture, Reply, Result, ToolLoopError
from toolloop.calling.fitting import fit, size_of
from toolloop.chat import Echo
from toolloop.memory.facts import Facts
from toolloop.memory.importing import chat_from
from toolloop.memory.summaries import summaries
from toolloop.trace import messages

from .using import asked, observed

CALL = Call("paint", {"what": "狐狸"}, "call_1")


def turn(question, answer="Yes."):
    return Message(question), Reply(answer)


def said(chat):
    return [step.text for step in chat.steps if isinstance(step, Message)]


def test_a_chat_comes_back_with_its_calls_results_and_images(tmp_path):
    image = Image.effect_noise((5, 3), 50).convert("RGBA")
    result = Result(CALL, "Done.", (Picture(image),), facts=(("a", "b", "c"),), variables=b"dump")
    steps = (Message("画"), Reply("", (CALL,), "Hm.", echo=Echo("s", [{"a": 1}])), result, Reply("Here."))
    Chats(tmp_path).save(replace(Chats(tmp_path).load(" ../Mine "), steps=steps, system="Be kind."))
    chat = Chats(tmp_path).load("../mine")
    assert chat.images[0].image.tobytes() == image.tobytes()
    assert chat.steps == (*steps[:2], replace(result, images=chat.images, variables=b""), steps[3])
    assert (chat.system, chat.steps[1].calls[0].id) == ("Be kind.", "call_1")


def test_no_turn_is_saved_twice_and_two_runs_lose_nothing(tmp_path):
    chats = Chats(tmp_path)
    one, other = chats.load("a").add(*turn("1")), chats.load("a").add(*turn("1"))
    for chat in (one, one, other, one.add(*turn("2")), one.add(Message("unanswered"))):
        chats.save(chat)
    assert said(chats.load("a")) == ["1", "1", "2"]
    chats.clear("a")
    assert not chats.load("a").steps


def test_a_store_survives_a_kill_in_mid_write(tmp_path):
    chats = Chats(tmp_path)
    chats.save(chats.load("a").add(*turn("kept")))
    code = (
        "import os, pathlib, sys; from toolloop.store import Store\n"
        "with Store(pathlib.Path(sys.argv[1]), '').writing() as db:\n"
        "  db.execute('UPDATE turns SET steps = zeroblob(50000000)'); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "chats.sqlite"], cwd=PACK, check=False)
    assert (tmp_path / "chats.sqlite-journal").exists()
    assert said(chats.load("a")) == ["kept"]


def test_a_newer_store_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "chats.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(ToolLoopError, match="newer ToolLoop"):
        Chats(tmp_path).load("a")


def test_an_export_can_be_imported():
    picture = Picture(Image.new("RGB", (4, 4)))
    steps = (Message("See", (picture,)), Reply("", (CALL, replace(CALL, id="b"))), Result(CALL, "1"))
    chat = Chat((*steps, Result(replace(CALL, id="b"), "2"), Reply("Done.")), "Persona")
    for form in (messages(chat), {"messages": messages(chat)}):
        assert messages(chat_from(json.dumps(form)))[2:] == messages(chat)[2:]
    assert len(chat_from(json.dumps(messages(chat))).images) == 1


@pytest.mark.parametrize(
    "text",
    [
        "[{",
        "[1]",
        '[{"role": "tool", "content": "x"}]',
        '[{"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}]',
    ],
)
def test_a_bad_import_is_refused_whole(text):
    with pytest.raises(ToolLoopError):
        chat_from(text)


ROUNDS = st.lists(st.lists(st.integers(0, 900), min_size=1, max_size=3), max_size=4)


@given(st.lists(ROUNDS, min_size=1, max_size=6), st.integers(-50, 3000))
def test_fitting_keeps_the_question_and_never_parts_a_call_from_its_result(turns, room):
    steps = []
    for number, rounds in enumerate(turns):
        steps += [Reply("An answer.")] * bool(steps) + [Message(f"Question {number}")]
        for sizes in rounds:
            calls = tuple(Call("f", {}) for _ in sizes)
            steps += [
                Reply("", calls),
                *(Result(call, "x" * size) for call, size in zip(calls, sizes, strict=True)),
            ]
    fitted = fit(tuple(steps), room)
    asked_for = [call.id for step in fitted.steps if isinstance(step, Reply) for call in step.calls]
    assert asked_for == [step.call.id for step in fitted.steps if isinstance(step, Result)]
    assert isinstance(fitted.steps[0], Message) and Message(f"Question {len(turns) - 1}") in fitted.steps
    assert size_of(fitted.steps) <= max(room + 120, 320)
    assert bool(fitted.note) == (list(fitted.steps) != steps)


def test_old_results_go_before_old_turns():
    old = (Message("Old"), Reply("", (CALL,)), Result(CALL, "x" * 3000), Reply("Answer"))
    fitted = fit((*old, Message("New")), 200)
    assert [step.text for step in fitted.steps] == ["Old", "", "[Left out to save room.]", "Answer", "New"]


async def test_a_long_chat_keeps_its_persona_and_mostly_its_start(server):
    server.script("A reply of some length. " * 4)
    model, chat = toolloop.api_model("vllm", "m", server.url, context_size=2048), Chat(system="Persona")
    for number in range(200):
        chat = await toolloop.think(toolloop.open_turn(chat, f"Question {number}"), model)
    assert len(chat.steps) == 400 and "earlier turns" in chat.last.notes[0]
    sent = [body["messages"] for body in server.requests]
    assert all(each[0]["content"] == "Persona" and len(str(each)) < 2048 * 4 for each in sent)
    assert len({each[1]["content"] for each in sent}) < 30


async def test_old_turns_are_summarised_once_and_stay_stored(server, model, tmp_path):
    chats = Chats(tmp_path)
    chats.save(chats.load("a").add(*(step for number in range(5) for step in turn(f"Q{number}"))))
    server.script("They spoke of Q.", "Yes.")
    for _ in range(2):
        async for chat in summaries(chats.load("a"), model, 2):
            chats.keep_summary(chat)
    chat = await toolloop.think(toolloop.open_turn(replace(chats.load("a"), system="New."), "Now"), model)
    system, *rest = (message["content"] for message in server.requests[1]["messages"])
    assert system.startswith("New.") and system.endswith("They spoke of Q.")
    assert (rest[::2], len(said(chat))) == (["Q3", "Q4", "Now"], 6)


async def test_facts_last_across_chats(server, model, tmp_path):
    for fact in ("The user's cat is called Miso.", "The user's dog is called Rex.", "用户住在苏州。"):
        await observed(Facts(tmp_path, "me").tools(), "remember", fact=fact)
    tools = Facts(tmp_path, "ME").tools()
    assert (await observed(tools, "recall", query="住哪里")).text == "用户住在苏州。"
    assert (await observed(tools, "forget", fact="is called")).failed
    assert "Rex" in (await observed(tools, "forget", fact="dog")).text
    server.script("Miso.")
    request = (await toolloop.think(asked(), model, Facts(tmp_path, "me").tools())).request
    assert "Miso" in request and "Rex" not in request
    assert not Facts(tmp_path, "other").newest_first()
