import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolloop import Call, mock_tools
from toolloop.calling.checking import InvalidReply, checked
from toolloop.calling.formats import FORMATS, GENERAL, format_for
from toolloop.calling.live import LiveReply
from toolloop.calling.reader import read
from toolloop.literals import parse_whole

DATA = Path(__file__).parent.parent / "data"
TOOLS = mock_tools((DATA / "tools.json").read_text("utf-8"), "")
REPLIES = [json.loads(line) for line in (DATA / "replies.jsonl").read_text("utf-8").rstrip().split("\n")]

PIECES = [
    *"{}[]()\"':,`<>\\=\n 天",
    *[
        "<tool_call>",
        "</tool_call>",
        "<think>",
        "</think>",
        "```",
        "```json\n",
        "```python\n",
        "[TOOL_CALLS]",
    ],
    *[
        '{"name": ',
        '"get_time"',
        '"arguments": {',
        "get_time(",
        "<function=get_time>",
        "<parameter=timezone>",
    ],
    *["Action: get_time\n", "Action Input: ", "Observation: ", "<arg_key>", "Final Answer:", "//", "word"],
]
jumbles = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


def meaning(reading):
    try:
        return "retry" if reading.problem else [call.as_json() for call in checked(reading.calls, TOOLS)]
    except InvalidReply:
        return "retry"


def streamed(chunks):
    live = LiveReply(TOOLS)
    return "".join(live.feed(chunk).text for chunk in chunks), live.finish()


@pytest.mark.parametrize("case", REPLIES, ids=lambda case: case["id"])
def test_reads_each_labelled_reply(case):
    shown, reading = streamed(case["reply"])
    assert json.dumps(meaning(reading), sort_keys=True) == json.dumps(
        case.get("calls", "retry"), sort_keys=True
    )
    if case.get("calls"):
        assert not any(fragment in shown for fragment in ("<tool", "<|", "arguments", "<function", "[TOOL"))


@given(st.sampled_from([case["reply"] for case in REPLIES]) | jumbles, st.data())
def test_any_split_gives_the_same_reading(reply, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(reply)), max_size=12)))
    chunks = [reply[start:end] for start, end in zip([0, *cuts], [*cuts, len(reply)], strict=True)]
    assert streamed(chunks)[1] == read(reply, TOOLS)


@given(jumbles | st.text())
def test_any_text_is_calls_an_answer_or_a_retry(reply):
    reading = read(reply, TOOLS)
    assert meaning(reading) == "retry" or "<tool_call>" not in reading.text or "`" in reading.text


@given(st.text(max_size=30).filter(lambda text: text == text.strip()), st.sampled_from([GENERAL, *FORMATS]))
def test_each_format_reads_back_what_it_writes(city, written_as):
    if written_as.name == "python" and not city.isprintable():
        city = "".join(filter(str.isprintable, city))
    calls = (Call("get_weather", {"city": city}), Call("tag_images", {"image_ids": [1, 2], "tags": ["a"]}))
    assert checked(read(written_as.write(calls), TOOLS).calls, TOOLS) == calls


@given(st.sampled_from([GENERAL, *FORMATS]), st.data())
def test_a_call_that_is_cut_short_is_never_completed(written_as, data):
    whole = Call("tag_images", {"image_ids": [12, 345], "tags": ["/data/2024"]})
    text = written_as.write([whole])
    result = meaning(read(text[: data.draw(st.integers(0, len(text)))], TOOLS))
    assert result in ("retry", [], [whole.as_json()])


@given(json_values, st.booleans())
def test_literals_read_all_of_json(value, ascii_only):
    assert parse_whole(json.dumps(value, ensure_ascii=ascii_only)) == value


def work_for(reply):
    """Counts calls, where a clock would make the test flaky. benchmarks/reader.py times it."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        streamed(reply[start : start + 4] for start in range(0, len(reply), 4))
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("piece", [*PIECES, '{"a": [', '<tool_call>{"name": "', "[get_time(a=["])
def test_work_grows_linearly(piece):
    assert work_for(piece * 800) < 7 * work_for(piece * 200)


@pytest.mark.parametrize(
    ("template", "name", "expected"),
    [
        ("{{ '<tool_call>\\n' }}", "mine", "hermes"),
        ("", "Qwen3-Coder:30b", "qwen-xml"),
        ("<|start_header_id|>", "qwen-distilled", "llama"),
        ("", "unheard-of", "list"),
    ],
)
def test_the_template_decides_the_format_before_the_name(template, name, expected):
    assert format_for(template, name).name == expected
