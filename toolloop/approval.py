"""Applies a person's verdicts to the calls that are waiting to run."""

from collections.abc import Sequence
from dataclasses import replace

from .calling.checking import InvalidReply, checked
from .calling.syntaxes import Written
from .chat import Call, Chat, Reply
from .errors import ToolLoopError
from .schemas import Json


def with_verdicts(chat: Chat, verdicts: Sequence[Json]) -> Chat:
    """A verdict is {"allow": true, "arguments": …}, or {"allow": false, "reason": …}."""
    assert isinstance(chat.last, Reply)
    if len(verdicts) != len(chat.pending):
        raise ToolLoopError("Each call needs a verdict.")
    calls = tuple(_judged(call, verdict, chat) for call, verdict in zip(chat.pending, verdicts, strict=True))
    return replace(chat, steps=(*chat.steps[:-1], replace(chat.last, calls=calls)))


def _judged(call: Call, verdict: Json, chat: Chat) -> Call:
    if verdict.get("allow") is not True:
        return replace(call, refusal=f"The user refused this call. {verdict.get('reason', '')}".strip())
    try:
        [edited] = checked(
            [Written(call.name, verdict.get("arguments", call.arguments), id=call.id)], chat.tools
        )
    except InvalidReply as problem:
        raise ToolLoopError(str(problem)) from None
    return edited
