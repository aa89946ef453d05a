"""Trials as a table, a chart and a spreadsheet."""

import csv
import io
import statistics
from collections.abc import Sequence

from ..drawing import bar_chart
from ..images import Picture
from .running import Trial

SCORES = ("called", "right tool", "right arguments", "solved")


def _by_setting(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.setting, []).append(trial)
    return groups


def _marks(trials: Sequence[Trial]) -> dict[str, list[bool]]:
    marks = {score: [each.scores[score] for each in trials if score in each.scores] for score in SCORES}
    return {score: found for score, found in marks.items() if found}


def table(trials: Sequence[Trial]) -> str:
    """Markdown. Tokens and seconds are the mean of a trial."""
    headings = ["setting", *_marks(trials), "failed", "tokens", "seconds"]
    rows = [headings, ["---"] * len(headings)]
    for setting, group in _by_setting(trials).items():
        counts = [f"{sum(marks)} of {len(marks)}" for marks in _marks(group).values()]
        tokens, seconds = (
            statistics.mean(getattr(each, cost) for each in group) for cost in ("tokens", "seconds")
        )
        failed = sum(bool(each.error) for each in group)
        rows.append([setting.replace("|", "/"), *counts, str(failed), f"{tokens:,.0f}", f"{seconds:.1f}"])
    causes = dict.fromkeys(f"Failed: {each.error}" for each in trials if each.error)
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in rows), *list(causes)[:5]])


def chart(trials: Sequence[Trial]) -> Picture:
    groups = _by_setting(trials).items()
    return bar_chart(
        {name: {score: statistics.mean(m) for score, m in _marks(g).items()} for name, g in groups}
    )


def spreadsheet(trials: Sequence[Trial]) -> str:
    written = io.StringIO()
    writer = csv.writer(written, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["setting", "question", *SCORES, "calls", "answer", "error", "tokens", "seconds"])
    for each in trials:
        marks = [int(each.scores[score]) if score in each.scores else "" for score in SCORES]
        cells = [
            each.setting,
            each.question,
            *marks,
            each.calls,
            each.answer,
            each.error,
            each.tokens,
            each.seconds,
        ]
        writer.writerow(map(_inert, cells))
    return written.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
