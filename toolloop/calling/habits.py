"""Finds out, once, how a small model behaves when it is offered tools. No model is known by name."""

import asyncio
import math
import statistics
from dataclasses import dataclass

from ..chat import Usage
from ..events import Status, report, watching
from ..models.base import Model, Request, Sampling, Traits, Turn
from ..network import run_state
from ..tools.tool import Tool, text_parameters
from .checking import InvalidReply, checked
from .exchange import Exchange, exchange
from .formats import Format

LARGEST_SMALL_MODEL = 4_000_000_000
FITTING = ("How high is Ben Nevis?", "Tell me the height of Mount Fuji.", "Look up the mountain Denali.")
UNFITTING = ("Who wrote Moby Dick?", "How do I boil an egg?", "What is the boiling point of water?")


@dataclass(frozen=True)
class Eager:
    """Calls a tool whether it fits or not, but hesitates more when it does not."""

    when_fitting: float
    when_unfitting: float


@dataclass(frozen=True)
class Untrained:
    """Writes no valid call unless a grammar makes it."""


Habit = Eager | Untrained | None
"""None: the model needs no help, or none that can be given."""

_known: dict[tuple[str, Traits], Habit] = {}


async def habit_of(model: Model, traits: Traits, written_as: Format) -> tuple[Habit, Usage]:
    if not traits.parameters or traits.parameters > LARGEST_SMALL_MODEL:
        return None, Usage()
    key = (model.name, traits)
    replies: list[Exchange] = []
    async with (await run_state()).setdefault(("habit", key), asyncio.Lock()):
        if key not in _known:
            report(Status(f"Trying out how {model.name} uses tools. This is done once."))
            with watching(None):
                _known[key] = await _try_out(model, written_as, replies)
    return _known[key], sum((reply.usage for reply in replies), Usage())


def hesitation(reply: Exchange) -> float:
    """The log-probability of the likeliest word, had the model opened with one and not with a call."""
    of_words = (odds for token, odds in reply.odds.items() if token.strip()[:1].isalpha())
    return max(of_words, default=min(reply.odds.values(), default=-math.inf))


async def _try_out(model: Model, written_as: Format, replies: list[Exchange]) -> Habit:
    parameters = text_parameters(mountain="The mountain's name.")
    tools = [Tool("get_height", "Look up the height of a mountain.", parameters)]

    async def ask(question: str, tokens: int) -> Exchange:
        turns = (Turn("system", written_as.instructions(tools)), Turn("user", question))
        replies.append(await exchange(model, Request(turns, Sampling(0, tokens), wants_odds=True), tools))
        return replies[-1]

    def is_valid_call(reply: Exchange) -> bool:
        try:
            return bool(checked(reply.reading.calls, tools))
        except InvalidReply:
            return False

    fitting = [await ask(question, 48) for question in FITTING]
    if any(reply.reading.reasoning for reply in fitting):
        return None  # Its first token says nothing of what it will decide.
    if sum(map(is_valid_call, fitting)) * 2 < len(fitting):
        return Untrained()
    unfitting = [await ask(question, 8) for question in UNFITTING]  # Enough to see a call begin.
    if sum(bool(reply.reading.calls or reply.reading.problem) for reply in unfitting) * 2 < len(unfitting):
        return None
    sure, unsure = (statistics.mean(map(hesitation, group)) for group in (fitting, unfitting))
    return Eager(sure, unsure) if sure < unsure else None
