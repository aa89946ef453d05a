"""Folds a chat's old turns into a summary, which stands in for them in requests."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from ..agent import think
from ..calling.fitting import size_of
from ..chat import Chat, Message, Result, Step, is_answer, turns_of
from ..models.base import Model, Sampling
from ..options import Options

MOST_TOKENS_AT_ONCE = 1200
LONGEST_LINE = 1500
REQUEST = """\
{earlier}A conversation:
{lines}

Write a short summary of all the above. Keep every name, number, preference and decision."""


async def summaries(chat: Chat, model: Model, keep_turns: int) -> AsyncIterator[Chat]:
    """Yields the chat after each fold. It waits for twice `keep_turns`, so that most runs make no request."""
    turns = turns_of(chat.steps[chat.summarised :])
    old = turns[:-keep_turns] if len(turns) >= 2 * keep_turns else []
    while old:
        steps = list(old.pop(0))
        while old and size_of([*steps, *old[0]]) < MOST_TOKENS_AT_ONCE:
            steps += old.pop(0)
        earlier = f"What was known before:\n{chat.summary}\n\n" if chat.summary else ""
        asked = Chat((Message(REQUEST.format(earlier=earlier, lines=_lines(steps))),))
        reply = await think(asked, model, (), Options(sampling=Sampling(temperature=0, thinking=False)))
        chat = replace(chat, summary=reply.answer or "", summarised=chat.summarised + len(steps))
        yield chat


def _lines(steps: Sequence[Step]) -> str:
    def speaker(step: Step) -> str:
        return step.call.name if isinstance(step, Result) else "Assistant" if is_answer(step) else "User"

    said = (step for step in steps if isinstance(step, Message | Result) or is_answer(step))
    return "\n".join(f"{speaker(step)}: {step.text[:LONGEST_LINE]}" for step in said)
