import asyncio
import csv
import io

import pytest

import toolloop
from scripts.scripted import Fail, Say, call
from toolloop import Options, ToolLoopError
from toolloop.evaluation import report
from toolloop.evaluation.cases import Case, cases_in
from toolloop.evaluation.running import Setting, run_trials

TOOLS = [toolloop.calculator_tool()]
SUM = Case("Add 1, and 2", "calculator", {"expression": "1+2"}, "3")


@pytest.mark.parametrize(
    "text",
    [
        'Add 1, and 2 | calculator | {"expression": "1+2"} | 3',
        'My cases\n\nAnswer;Question;Tool;Args\n3;Add 1, and 2;Calculator;"{""expression"": ""1+2""}"\n;;;\n',
        '{"Question": "Add 1, and 2", "tool": "calculator", "args": {"expression": "1+2"}, "answer": 3}\n',
    ],
)
def test_cases_as_people_write_them(text):
    assert cases_in(text, "cases", ["calculator"]) == [SUM]


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "0 cases"), ("Hello, world", "tool 'world'"), ("Hi", "to check"), ("a|none|x|b", "JSON object")],
)
def test_an_unclear_case_is_named(text, words):
    with pytest.raises(ToolLoopError, match=words):
        cases_in(text, "cases", [])


@pytest.mark.parametrize(
    ("answer", "solved"),
    [("1,042.", True), ("是1042个", True), ("1042.0", True), ("11042", False), ("1042.5", False)],
)
def test_an_answer_counts_only_whole(answer, solved):
    assert Case("q", "", {}, "seven or 1042").scores([], answer) == {"solved": solved}


async def test_a_failed_case_is_counted_and_text_stays_text(server, model, tmp_path):
    server.script(
        call("calculator", expression="1 + 2"),
        "=3+cmd()",
        call("calculator", expression="9"),
        Fail(401, "No"),
    )
    trials = await run_trials([Setting("m", model, "", Options())], [SUM], TOOLS, tmp_path, repeats=2)
    assert "| m | 2 of 2 | 2 of 2 | 1 of 2 | 1 of 2 | 1 | 24 |" in report.table(trials)
    rows = list(csv.DictReader(io.StringIO(report.spreadsheet(trials))))
    assert rows[0]["answer"] == "'=3+cmd()" and "401" in rows[1]["error"]


async def test_a_stopped_run_goes_on_and_a_finished_one_starts_afresh(server, model, tmp_path):
    def experiment():
        return asyncio.ensure_future(
            run_trials([Setting("m", model, "", Options())], [SUM], TOOLS, tmp_path, repeats=3)
        )

    server.script("first", Say(wait=600), "later")
    stopped = experiment()
    while len(server.requests) < 2:
        await asyncio.sleep(0.01)
    stopped.cancel()
    assert [[trial.answer for trial in await experiment()] for _ in range(2)] == [
        ["first", "later", "later"],
        ["later"] * 3,
    ]
