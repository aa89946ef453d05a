"""Runs every case in every setting. Each trial is stored at once, so a stopped run goes on."""

import hashlib
import itertools
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..agent import open_turn, run
from ..chat import Chat, Reply, Result
from ..errors import RunEnded, ToolLoopError
from ..events import Event, watching
from ..models.base import Model
from ..options import Options
from ..store import Store
from ..tools.tool import Tool
from .cases import Case

MODES = {
    "auto": Options(),
    "enable": Options(tools_in_prompt=True),
    "disable": Options(tools_in_prompt=False),
    "code": Options(code_actions=True),
}
_TABLES = "CREATE TABLE trials (key TEXT PRIMARY KEY, trial TEXT);"


@dataclass(frozen=True)
class Setting:
    label: str
    model: Model
    system: str
    options: Options


@dataclass(frozen=True)
class Trial:
    setting: str
    question: str
    scores: dict[str, bool]
    calls: str
    answer: str
    error: str
    tokens: int
    seconds: float


async def run_trials(
    settings: Sequence[Setting],
    cases: Sequence[Case],
    tools: Sequence[Tool],
    folder: Path,
    *,
    repeats: int = 1,
    max_steps: int = 5,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Trial]:
    """One at a time, so that the seconds mean something."""
    store, trials = Store(folder / "trials.sqlite", _TABLES), {}
    plan = list(itertools.product(settings, cases, range(repeats)))
    shared = repr(([tool.definition for tool in tools], max_steps))
    for number, (setting, case, repeat) in enumerate(plan):
        on_progress(number, len(plan))
        key = hashlib.sha256(ascii((shared, setting, case, number)).encode()).hexdigest()
        with store.reading() as db:
            stored = db.execute("SELECT trial FROM trials WHERE key = ?", [key]).fetchone()
        trials[key] = (
            Trial(**json.loads(stored[0]))
            if stored
            else await _trial(setting, case, repeat, tools, max_steps)
        )
        with store.writing() as db:
            db.execute("REPLACE INTO trials VALUES (?, ?)", [key, json.dumps(asdict(trials[key]))])
    with store.writing() as db:  # The next run is a new experiment.
        db.executemany("DELETE FROM trials WHERE key = ?", [[key] for key in trials])
    on_progress(len(plan), len(plan))
    return list(trials.values())


async def _trial(setting: Setting, case: Case, repeat: int, tools: Sequence[Tool], max_steps: int) -> Trial:
    sampling = replace(setting.options.sampling, seed=(setting.options.sampling.seed or 0) + 1000 * repeat)
    chat, options = (
        open_turn(Chat(system=setting.system), case.question),
        replace(setting.options, sampling=sampling),
    )
    events: list[Event] = []
    answer, error, started = None, "", time.perf_counter()
    try:
        with watching(events.append):
            answer = (await run(chat, setting.model, tools, options, max_steps=max_steps)).answer
    except RunEnded:
        raise
    except ToolLoopError as failure:
        error = str(failure)
    offered = {tool.name for tool in tools}
    calls = [each.call for each in events if isinstance(each, Result) and each.call.name in offered]
    tokens = sum(e.usage.input_tokens + e.usage.output_tokens for e in events if isinstance(e, Reply))
    written = json.dumps([call.as_json() for call in calls], ensure_ascii=False)
    seconds = round(time.perf_counter() - started, 2)
    return Trial(
        setting.label,
        case.question,
        case.scores(calls, answer),
        written,
        answer or "",
        error,
        tokens,
        seconds,
    )
