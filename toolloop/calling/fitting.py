"""Shortens what a model is sent until it fits the window. The chat itself stays whole."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..chat import Message, Reply, Result, Step, turns_of

BYTES_PER_TOKEN = 3
TOKENS_PER_STEP = 8
TOKENS_PER_IMAGE = 600
SHORTEST_CUT = 200
LEFT_OUT = "[Left out to save room.]"


@dataclass(frozen=True)
class Fitted:
    steps: Sequence[Step]
    note: str = ""


def tokens_in(text: str) -> int:
    """On the high side for English, and about right for Chinese."""
    return len(text.encode("utf-8", "replace")) // BYTES_PER_TOKEN


def size_of(steps: Sequence[Step]) -> int:
    return sum(map(_size, steps))


def _size(step: Step) -> int:
    calls = "".join(call.name + call.arguments_json for call in step.calls) if isinstance(step, Reply) else ""
    images = len(step.images) if isinstance(step, Message | Result) else 0
    return TOKENS_PER_STEP + tokens_in(step.text + calls) + images * TOKENS_PER_IMAGE


def fit(steps: tuple[Step, ...], room: int) -> Fitted:
    """Earlier turns go before anything of this one, and in each, results go before the rest."""
    excess = size_of(steps) - room
    if excess <= 0:
        return Fitted(steps)
    turns = turns_of(steps)
    current = steps[sum(map(len, turns)) :]
    # A round is a reply with its results. They stay or go together.
    starts = [index for index, step in enumerate(current) if isinstance(step, Reply | Message)]
    *rounds, latest = (current[a:b] for a, b in itertools.pairwise(sorted({0, *starts, len(current)})))
    # Cutting more than is needed keeps the start of the prompt, and so the server's cache, for longer.
    slack = -excess % max(room // 4, 1)
    cuts = _Cuts(excess + slack)
    kept = cuts.thin(turns, "earlier turns", lambda _: True)
    cuts.excess -= slack
    kept += cuts.thin(rounds, "earlier steps", lambda group: isinstance(group[0], Reply))
    kept += cuts.shorten(latest)
    listed = ", ".join(f"{count} {what}" for what, count in cuts.counts.items())
    return Fitted(kept, listed and f"Left out, to fit the model's window: {listed}.")


class _Cuts:
    def __init__(self, excess: int) -> None:
        self.excess = excess
        self.counts: Counter[str] = Counter()

    def thin(
        self, groups: Sequence[Sequence[Step]], what: str, may_go: Callable[[Sequence[Step]], bool]
    ) -> list[Step]:
        kept: list[Step] = []
        for group in [list(map(self._blanked, group)) for group in groups]:
            if self.excess > 0 and may_go(group):
                self.excess -= size_of(group)
                self.counts[what] += 1
            else:
                kept += group
        if blanks := sum(step.text == LEFT_OUT for step in kept):
            self.counts["tool results"] += blanks
        return kept

    def _blanked(self, step: Step) -> Step:
        if self.excess <= 0 or not isinstance(step, Result):
            return step
        blank = replace(step, text=LEFT_OUT, images=())
        saved = _size(step) - _size(blank)
        self.excess -= max(saved, 0)
        return blank if saved > 0 else step

    def shorten(self, latest: Sequence[Step]) -> list[Step]:
        """The newest results lose the same share of their ends."""
        size = sum(tokens_in(step.text) for step in latest if isinstance(step, Result))
        share, kept = 1 - self.excess / max(size, 1), list(latest)
        for index, step in enumerate(latest):
            length = max(int(len(step.text) * share), SHORTEST_CUT)
            if isinstance(step, Result) and length < len(step.text):
                kept[index] = replace(step, text=f"{step.text[:length]} {LEFT_OUT}")
                self.counts["ends of results"] += 1
        return kept
