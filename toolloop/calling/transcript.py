"""Derives the turns of a request from a chat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..chat import Chat, Message, Plan, Reply, Result, Step
from ..images import Picture, handle
from ..models.base import Turn
from .formats import Format

REPEATED = "You have already made this call and got this result. Use it, and do not repeat the call."
LONGEST_REMINDER = 500
AFTER_PLAN = "Now carry out the plan."


def transcript(
    chat: Chat,
    steps: Sequence[Step],
    written_as: Format | None = None,
    *,
    sees: bool = True,
    handles: bool = False,
) -> list[Turn]:
    """Some `steps` of a chat. Calls and results are the API's own, unless they are `written_as` text.

    With `handles`, the user's images are named, so that the model can pass them to a tool.
    """
    turns: list[Turn] = []
    request, handle_of = "", {image: handle(index) for index, image in enumerate(chat.images)}
    results: list[tuple[Result, str]] = []
    earlier: list[tuple[object, ...]] = []

    def named(images: tuple[Picture, ...]) -> str:
        return ", ".join(handle_of[image] for image in images)

    for step in (*steps, None):
        if isinstance(step, Result):
            lines = [f"Error: {step.text}" if step.failed else step.text]
            if step.images:
                lines.append(f"Made {named(step.images)}" + ("." if sees else ", which you cannot see."))
            elif (outcome := (step.call, step.text)) in earlier[-2:]:
                lines.append(REPEATED)
            else:
                earlier.append(outcome)
            results.append((step, "\n".join(filter(None, lines)) or "Done, with no output."))
            continue
        if results:
            turns += _result_turns(results, request, written_as, sees)
            results = []
        if isinstance(step, Message):
            earlier, request = [], step.text
            names = named(step.images)
            label = f"\n\nAttached: {names}" if handles and names else ""
            if names and not sees:
                label = f"\n\nAttached: {names}, which you cannot see."
            turns.append(Turn("user", step.text + label, step.images if sees else ()))
        elif isinstance(step, Reply) and written_as and step.calls:
            if written := written_as.write(step.calls):
                turns.append(Turn("assistant", f"{step.text}\n{written}".lstrip()))
        elif isinstance(step, Reply):
            turns.append(
                Turn("assistant", step.text, calls=step.calls, echo=None if written_as else step.echo)
            )
        elif isinstance(step, Plan):
            turns += [Turn("assistant", step.text), Turn("user", AFTER_PLAN)]
    return turns


def _result_turns(
    results: list[tuple[Result, str]], request: str, written_as: Format | None, sees: bool
) -> Iterator[Turn]:
    images = tuple(image for result, _ in results for image in result.images) if sees else ()
    if written_as:
        lines = [
            written_as.result.format(name=result.call.name, arguments=result.call.arguments_json, text=text)
            for result, text in results
        ]
        closing = written_as.after_results.format(request=request[-LONGEST_REMINDER:])
        yield Turn("user", paragraphs("\n".join(lines), closing), images)
        return
    yield from (Turn("tool", text, calls=(result.call,)) for result, text in results)
    if images:  # A tool turn holds only text.
        yield Turn("user", "Here is what the tools made.", images)


def alternating(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    """Joins neighbours of one role, which strict chat templates refuse."""
    joined: list[Turn] = []
    for turn in turns:
        if joined and joined[-1].role == turn.role != "tool":
            last = joined.pop()
            turn = replace(turn, text=paragraphs(last.text, turn.text), images=last.images + turn.images)
        joined.append(turn)
    return tuple(joined)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
