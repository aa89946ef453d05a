"""One request, and everything that came back."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..chat import Echo, Usage
from ..errors import Passing
from ..events import Streamed, report
from ..models.base import Finished, Model, NativeCall, Noted, Odds, Request, Sent
from ..tools.tool import Tool
from .live import LiveReply
from .reader import Reading
from .syntaxes import Written

CHARACTERS_PER_TOKEN = 4
SHORTEST_CALL_TOKENS = 4


@dataclass
class Exchange:
    sent: str = ""
    raw: str = ""
    reading: Reading = field(default_factory=Reading)
    usage: Usage = Usage(1)
    odds: dict[str, float] = field(default_factory=dict)
    out_of_tokens: bool = False
    notes: list[str] = field(default_factory=list)
    echo: Echo | None = None

    @property
    def was_swallowed(self) -> bool:
        """The model wrote more than an ending, and none of it arrived."""
        arrived = self.raw.strip() or self.reading.calls or self.reading.reasoning
        return self.usage.output_tokens > SHORTEST_CALL_TOKENS and not (arrived or self.out_of_tokens)


async def exchange(
    model: Model,
    request: Request,
    tools: Sequence[Tool] = (),
    heard_enough: Callable[[Exchange], bool] | None = None,
) -> Exchange:
    """Calls are looked for in the text too, whatever the mode: servers leak them there."""
    result, live = Exchange(), LiveReply(tools)
    native: list[Written] = []
    thoughts: list[str] = []
    finished = stopped = False
    async with contextlib.aclosing(model.stream(request)) as pieces:
        async for piece in pieces:
            match piece:
                case Streamed(text, reasoning):
                    thoughts.append(reasoning)
                    shown = live.feed(text)
                    if shown.text or shown.reasoning or reasoning:
                        report(Streamed(shown.text, reasoning + shown.reasoning))
                    if len(live.glimpse.calls) > len(result.reading.calls) or live.glimpse.ran_on:
                        result.reading = live.glimpse
                        if stopped := live.glimpse.ran_on or bool(heard_enough and heard_enough(result)):
                            break
                case Sent(text):
                    result.sent = text
                case NativeCall(name, arguments, call_id):
                    native.append(Written(name, arguments, id=call_id))
                case Odds(tokens):
                    result.odds = result.odds or tokens
                case Noted(text):
                    result.notes.append(text)
                case Echo():
                    result.echo = piece
                case Usage():
                    result.usage = piece
                case Finished(out_of_tokens):
                    finished, result.out_of_tokens = True, out_of_tokens
    if not (finished or stopped):
        raise Passing(
            f"The reply from {model.name} was cut off before its end. Check the server's log, then run again."
        )
    result.raw, result.reading = live.text, live.finish()
    result.reading.reasoning = ("".join(thoughts) + result.reading.reasoning).strip()
    if native or stopped:
        result.reading.calls, result.reading.problem = native or result.reading.calls, None
    if stopped and not result.usage.input_tokens:  # Servers count only at the end.
        result.usage = Usage(1, len(result.sent) // CHARACTERS_PER_TOKEN, len(thoughts))
    return result
