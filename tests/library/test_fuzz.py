"""Damages good inputs of each parser. It must read or refuse them, within caps on time and memory."""

import asyncio
import contextlib
import json
import re
import time
import tracemalloc

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import toolloop
from scripts.provision import PACK
from scripts.scripted import Say, streams
from toolloop import ToolLoopError, answer_schema, mock_tools
from toolloop.calling.checking import InvalidReply, checked
from toolloop.calling.exchange import exchange
from toolloop.code.functions import function_tool
from toolloop.evaluation.cases import cases_in
from toolloop.knowledge.triples import triples_in
from toolloop.memory.importing import chat_from
from toolloop.models.base import Request, Turn
from toolloop.network import run_state
from toolloop.records import recorded

from .test_reader import REPLIES, TOOLS, meaning, streamed

MOST_CPU_SECONDS = 20
MOST_BYTES = 200_000_000
DAMAGE = [
    *"{}[]()\"':,;`<>\\=|-. \t\r\n\0天\ud800",
    *["", "null", "true", "[]", "{}", '""', "[1]", '{"a": 1}', "-1", "1.5", "1e999", "NaN", "9", '"\\ud800"'],
]
VALUE = re.compile(r'"[^"\n]*"|\w+|\[[^\[\]\n]*\]|\{[^{}\n]*\}|.', re.DOTALL)
edits = st.lists(
    st.tuples(
        st.integers(0, 10**6), st.booleans(), st.sampled_from(DAMAGE), st.sampled_from([1, 1, 1, 3, 5000])
    ),
    min_size=1,
    max_size=3,
)


def damaged(text, changes):
    for place, replaces, piece, times in changes:
        start = place % (len(text) + 1)
        value = VALUE.match(text, start) if replaces else None
        text = text[:start] + piece * times + text[value.end() if value else start :]
    return text


def reply(text, _):
    meaning(streamed(text[start : start + 16] for start in range(0, len(text), 16))[1])


def stream(provider, frames, frame):
    def read(text, _):
        def answer(request):
            body = text.encode("utf-8", "surrogatepass")
            is_chat = request.url.path.endswith(("chat", "completions", "messages", "responses"))
            return httpx.Response(200 if is_chat else 404, content=body, headers=kind)

        async def ask():
            (await run_state())["client", False] = httpx.AsyncClient(transport=httpx.MockTransport(answer))
            model = toolloop.api_model(provider, "m", "http://127.0.0.1:1")
            model._probe = lambda: asyncio.sleep(0, toolloop.models.base.Traits())
            got = await exchange(model, Request((Turn("user", "Hi"),), tools=TOOLS), TOOLS)
            checked(got.reading.calls, TOOLS)
            assert isinstance((got.usage + got.usage).output_tokens, int)

        asyncio.run(ask())

    kind = {"content-type": "text/event-stream"}
    say = Say("Look.", [("get_weather", {"city": "Oslo"})], "Hm.", odds={"Look": -1})
    return read, ["".join(frame.format(json.dumps(item)) for item in frames(say, 1))]


def triples(suffix):
    def read(text, folder):
        (file := folder / f"facts{suffix}").write_bytes(text.encode("utf-8", "surrogatepass"))
        assert all(isinstance(part, str) for fact in triples_in(file) for part in fact)

    return read


def imported(text, _):
    json.dumps([recorded(step) for step in chat_from(text).steps])


FUNCTION = '''@tool
def crop(size: "int | None", sides: list[Literal["top", 2]] = [2], *, by: Annotated[float, "Share"] = 1):
    """Crops.

    Args:
        size (int): In pixels.
    """
'''
CALL = {"id": "a", "function": {"name": "f", "arguments": '{"x": 1}'}}
MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
    {"role": "assistant", "content": "So.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "2"},
]
GRAPH = {
    "entities": [{"name": "Ada", "attributes": {"likes": ["ink"]}}],
    "relationships": [{"source": "Ada", "type": "knows", "target": "Bo", "attributes": {"since": 1}}],
}
SSE = "data: {}\n\n"
PARSERS = {
    "reply": (reply, [case["reply"] for case in REPLIES]),
    "ollama": stream("ollama", streams.ollama, "{}\n"),
    "chat completions": stream("openai-compatible", streams.chat_completions, SSE),
    "anthropic": stream("anthropic", streams.anthropic, SSE),
    "responses": stream("openai", streams.responses, SSE),
    "signature": (lambda text, _: function_tool(text).definition, [FUNCTION]),
    "table of facts": (triples(".csv"), [(PACK / "samples" / "studio.csv").read_text("utf-8")]),
    "json of facts": (triples(".json"), [json.dumps(GRAPH), '[["a", "b", "c"]]']),
    "messages": (imported, [json.dumps(MESSAGES)]),
    "fields": (
        lambda text, _: answer_schema(text),
        [
            "score: integer 1-10, mood: a | b, tags: list of text",
            json.dumps(TOOLS[0].definition["parameters"]),
        ],
    ),
    "definition": (lambda text, _: mock_tools(text, "x"), [json.dumps(tool.definition) for tool in TOOLS]),
    "cases": (
        lambda text, _: cases_in(text, "cases", ["f"]),
        ['question,tool,arguments,answer\nHi,f,"{""a"": 1}",2', '{"question": "Hi", "tool": "f"}'],
    ),
}


def read_or_refuse(parser, text, folder):
    tracemalloc.start()
    started = time.process_time()
    try:
        with contextlib.suppress(ToolLoopError, InvalidReply):
            PARSERS[parser][0](text, folder)
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
        assert time.process_time() - started < MOST_CPU_SECONDS
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("rounds", [50, pytest.param(1500, marks=pytest.mark.full)])
@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_input_is_read_or_refused(parser, rounds, tmp_path):
    for sample in PARSERS[parser][1]:
        PARSERS[parser][0](sample, tmp_path)

    @settings(max_examples=rounds, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(PARSERS[parser][1]), edits)
    def check(sample, changes):
        read_or_refuse(parser, damaged(sample, changes), tmp_path)

    check()


DEEP, LONG = "[" * 100_000, "9" * 5000
FOUND = [
    ("ollama", DEEP),
    ("ollama", '{"message": {"content": 1.5}}'),
    ("responses", SSE.format('{"type": "response.output_text.delta", "delta": -1}')),
    (
        "messages",
        json.dumps([{"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": DEEP}}]}]),
    ),
    ("definition", DEEP),
    ("definition", LONG),
    ("fields", '{"a": ' + DEEP),
    ("fields", "a" + " " * 5000 + "!"),
    ("fields", "a: " + "list " * 40 + "x"),
    ("cases", "a\r,b"),
]


@pytest.mark.parametrize(("parser", "text"), FOUND, ids=lambda value: value[:20])
def test_the_smallest_input_of_each_fault_is_refused(parser, text, tmp_path):
    with pytest.raises(ToolLoopError):
        PARSERS[parser][0](text, tmp_path)
