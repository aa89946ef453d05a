"""On every wire format, each fault is recovered from, or fails with its cause and remedy."""

import asyncio

import pytest

import toolloop
from scripts.processes import free_port
from scripts.scripted import Fail, Say, call
from toolloop import Chat, Message, Reply, ToolLoopError, api_model
from toolloop.events import Status

from .using import asked

RING = [("ring", {"times": 12})]
PASSING = {
    "429": Fail(429, {"error": {"message": "Slow down"}}, {"retry-after-ms": "5"}),
    "503": Fail(503, {"error": "Busy"}),
    "an HTML page": Fail(502, "<html><h1>Bad Gateway</h1></html>"),
    "overloaded under 200": Say("Half", RING, error="Overloaded"),
    "a cut stream": Say("Half", RING, ending=None),
}


@pytest.fixture
def bell():
    @toolloop.tool
    def ring(times: int):
        ring.rung.append(times)

    ring.rung = []
    return ring


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried_and_no_tool_runs_twice(server, any_wire, bell, fault):
    server.script(PASSING[fault], Say(calls=RING), PASSING[fault], PASSING[fault], "Done.")
    chat = await toolloop.run(asked(), any_wire, [bell])
    assert (chat.answer, bell.rung) == ("Done.", [12])
    assert chat.last.notes[0].startswith("Trying again")


@pytest.mark.parametrize(
    ("line", "words", "requests"),
    [
        (PASSING["429"], "Slow down.*rate limit.*3 times", 3),
        (PASSING["an HTML page"], "502: Bad Gateway.*log", 3),
        (PASSING["a cut stream"], "cut off.*log", 3),
        (Fail(429, {"error": "Later"}, {"Retry-After": "3600"}), "wait of 3600", 1),
        (Fail(429, {"error": {"message": "No", "code": "insufficient_quota"}}), "balance", 1),
        (Fail(500, {"error": "No"}, {"x-should-retry": "false"}), "500: No", 1),
        (Fail(401, {"error": {"message": "No"}}), "valid key.*settings", 1),
        (Say("Half", RING, error="the GPU fell off"), "the GPU fell off.*log", 1),
        (Fail(200, "<html>Welcome</html>"), "Check provider and base_url", 1),
        (Fail(307, "", {"Location": "/elsewhere"}), "Redirects are not followed", 1),
        (Say(reasoning="Hm, hm", ending="length"), "all its tokens on reasoning. Raise", 1),
        (Say(calls=[("ring", '{"times": 1')], ending="length"), "Raise max_tokens", 3),
        (Fail(400, {"error": {"message": "No", "code": "content_filter"}}), "content filter.*Reword", 1),
        (
            Fail(400, [{"error": {"message": "exceeds the maximum context length"}}]),
            "too long. Shorten",
            None,
        ),
    ],
)
async def test_a_lasting_fault_fails_with_its_cause_and_remedy(server, any_wire, bell, line, words, requests):
    server.script(line)
    with pytest.raises(ToolLoopError, match=words):
        await toolloop.run(asked(), any_wire, [bell])
    assert (bell.rung, len(server.requests)) == ([], requests or len(server.requests))


@pytest.mark.parametrize("provider", ["openai-compatible", "anthropic", "openai"])
async def test_a_filtered_reply_is_not_the_answer(server, any_wire):
    server.script(Say("Well,", ending="content_filter"))
    with pytest.raises(ToolLoopError, match="content filter"):
        await toolloop.think(asked(), any_wire)


async def test_a_refused_connection(provider):
    with pytest.raises(ToolLoopError, match=r"Cannot connect.*Start the server"):
        await toolloop.think(asked(), api_model(provider, "m", f"http://127.0.0.1:{free_port()}"))


async def test_a_stalled_stream(provider, server):
    server.script(Say("Never whole.", pause=60))
    with pytest.raises(ToolLoopError, match=r"silent for 0.2 seconds.*raise the timeout"):
        await toolloop.think(asked(), api_model(provider, "m", server.url, timeout=0.2))


async def test_a_character_split_between_chunks(server, any_wire):
    server.script(Say("画🎨", bytewise=True, pause=0.002))
    assert (await toolloop.think(asked(), any_wire)).answer == "画🎨"


async def test_an_overflow_is_recovered_from_by_leaving_out_old_turns(server, any_wire):
    server.reply = lambda body: (
        Fail(400, {"error": "prompt is too long"}) if len(str(body)) > 2000 else "Yes."
    )
    chat = Chat((Message("An old question. " * 9), Reply("An old answer.")) * 30)
    reply = (await toolloop.think(toolloop.open_turn(chat, "Now?"), any_wire)).last
    assert reply.text == "Yes." and "earlier turns" in reply.notes[0]


async def test_the_wait_is_visible_and_cancel_ends_it(server, any_wire):
    server.script(Fail(429, {"error": "Later"}, {"Retry-After": "100"}), call("ring"))
    waiting = asyncio.Event()
    with toolloop.watching(
        lambda event: isinstance(event, Status) and "again in 1" in event.text and waiting.set()
    ):
        thinking = asyncio.ensure_future(toolloop.think(asked(), any_wire))
    await waiting.wait()
    thinking.cancel()
    await asyncio.wait([thinking])
    assert thinking.cancelled() and len(server.requests) == 1
