"""Gets one valid reply out of a model. Nothing outside `calling` knows how tools reached it."""

import contextlib
import functools
import time
from collections.abc import Sequence
from dataclasses import replace

from ..chat import Call, Chat, Reply, Usage, names
from ..errors import ContextOverflow, NoValidReply, Refused, ToolsRefused
from ..events import Asking, Status, report
from ..models.base import Model, Request, Turn
from ..network import run_state
from ..options import Options
from ..retries import retrying
from ..tools.tool import Tool
from . import answers
from .checking import InvalidReply, UnknownTool, checked
from .code_format import CODE
from .composing import Composer, Lessons, Stance
from .exchange import Exchange, exchange
from .formats import format_for
from .guidance import Guide
from .habits import Eager, habit_of

MOST_REPAIRS = 2
EXACTLY = "Write the number exactly as {number}, with no commas."
NEXT_STEP = "Using this result, do the next step of: {request}"


async def ask(chat: Chat, model: Model, tools: Sequence[Tool], options: Options) -> tuple[Reply, str]:
    """Returns valid calls or an answer, and the last request as it was sent."""
    traits, lessons = await model.traits(), (await run_state()).setdefault(("lessons", model), Lessons())
    written_as = CODE if options.code_actions else format_for(traits.template, model.name)
    return await _Step(model, Composer(chat, model.name, tools, options, traits, lessons, written_as)).run()


class _Step:
    def __init__(self, model: Model, composer: Composer) -> None:
        self._model, self._composer = model, composer
        self._chat, self._tools = composer.chat, composer.tools
        self._number = 1 + sum(isinstance(step, Reply) for step in self._chat.turn)
        self._corrections: list[Turn] = []
        self._notes: list[str] = []
        self._usage, self._started = Usage(), time.perf_counter()
        self._guide: Guide | None = None

    async def run(self) -> tuple[Reply, str]:
        repairs = 0
        self._composer.check_vision()
        stance = Stance.FREE if self._tools and not self._chat.closing else Stance.MUST_ANSWER
        if stance is Stance.FREE and self._can_force_a_call:
            stance = await self._find_guide()
        if self._guide and (found := await self._next_in_chain(self._guide)):
            return self._reply("", *found)
        while True:
            got = await self._exchange(self._composer, stance)
            try:
                calls = self._calls_in(got)
                if stance is not Stance.MUST_ANSWER and (calls or got.reading.declined):
                    calls = self._worth_running(calls, got)
                    if not calls:
                        stance, self._corrections = Stance.MUST_ANSWER, []
                        continue
                text = got.reading.text if calls else self._answer_in(got)
            except InvalidReply as problem:
                repairs += 1
                stance = self._correct(problem, got, stance, repairs)
                continue
            if not calls and self._is_worth_asking_again(text, stance):
                stance = Stance.MUST_ANSWER
                continue
            if got.out_of_tokens and not calls:
                self._note("The answer stops at the token limit.")
            return self._reply(text, calls, got)

    @property
    def _can_force_a_call(self) -> bool:
        return self._composer.constrained and self._composer.mode == "prompt"

    def _reply(self, text: str, calls: tuple[Call, ...], got: Exchange) -> tuple[Reply, str]:
        costs = (tuple(self._notes), self._usage, time.perf_counter() - self._started)
        return Reply(text, calls, got.reading.reasoning, self._composer.mode, *costs, got.echo), got.sent

    async def _find_guide(self) -> Stance:
        try_out = functools.partial(habit_of, self._model, self._composer.traits, self._composer.format)
        with contextlib.suppress(Refused):
            habit, self._usage = await retrying(try_out, self._note)
            if habit:
                self._guide = Guide(habit, self._chat, self._tools)
                return Stance.FREE if isinstance(habit, Eager) else Stance.MUST_CALL
        return Stance.FREE

    async def _next_in_chain(self, guide: Guide) -> tuple[tuple[Call, ...], Exchange] | None:
        """Asks with only the unused tools on offer, and takes the reply only if it builds on a result."""
        if not (unused := guide.tools_to_go_on_with()):
            return None
        leading = replace(self._composer.format, after_results=NEXT_STEP)
        got = await self._exchange(replace(self._composer, tools=unused, format=leading), Stance.MUST_CALL)
        with contextlib.suppress(InvalidReply):
            if (calls := checked(got.reading.calls[:1], unused)) and guide.goes_on(calls[0]):
                return calls, got
        return None

    async def _exchange(self, composer: Composer, stance: Stance) -> Exchange:
        """Asks again without whatever the server refuses, or with less if it is too much."""
        while True:
            request, left_out = composer.request(stance, self._corrections)
            try:
                got = await retrying(functools.partial(self._send, composer, request, stance), self._note)
            except (Refused, ContextOverflow) as refusal:
                if isinstance(refusal, ToolsRefused) and composer.options.tools_in_prompt is False:
                    raise composer.no_native_calling(str(refusal)) from None
                if isinstance(refusal, Refused):
                    composer.lessons.refused.add(type(refusal))
                else:
                    composer.make_room(stance, self._corrections)
                composer.check_vision(str(refusal))
                if composer.request(stance, self._corrections)[0] == request:
                    raise
                if isinstance(refusal, Refused):
                    self._note(f"Asking another way, since {refusal}")
                continue
            self._notes += [note for note in (left_out, *got.notes) if note and note not in self._notes]
            self._usage += got.usage
            return got

    async def _send(self, composer: Composer, request: Request, stance: Stance) -> Exchange:
        report(Asking(self._number, composer.mode))
        guide = self._guide
        if guide and stance is Stance.FREE and isinstance(guide.habit, Eager):
            request = replace(request, wants_odds=True)
        got = await exchange(self._model, request, composer.tools, guide.has_heard_enough if guide else None)
        if request.tools and got.was_swallowed and composer.options.tools_in_prompt is None:
            raise ToolsRefused("the server dropped a call that it could not read.")
        return got

    def _calls_in(self, got: Exchange) -> tuple[Call, ...]:
        if got.reading.problem:
            raise InvalidReply(got.reading.problem)
        if (
            got.out_of_tokens
            and got.reading.calls
            and self._composer.mode == "code"
            and not got.reading.ran_on
        ):
            raise InvalidReply("The code is cut off.")
        return checked(got.reading.calls, self._tools)

    def _worth_running(self, calls: tuple[Call, ...], got: Exchange) -> tuple[Call, ...]:
        if not self._guide:
            return calls
        kept = self._guide.worth_running(calls, got)
        if dropped := tuple(call for call in calls if call not in kept):
            self._note(f"Not run, as repeated or not asked for: {names(dropped)}.")
        return kept

    def _is_worth_asking_again(self, answer: str, stance: Stance) -> bool:
        """With the tools out of sight, a small model reads their results better."""
        if not self._guide or self._corrections or self._composer.options.output_schema:
            return False
        if number := self._guide.missing_number(answer):
            self._corrections = [Turn("user", EXACTLY.format(number=number))]
        elif stance is Stance.MUST_ANSWER or not self._guide.ignores_results(answer):
            return False
        self._note("Asking again, since the answer does not use the tool's result.")
        return True

    def _answer_in(self, got: Exchange) -> str:
        if got.reading.declined or not got.reading.text:
            raise InvalidReply("The reply holds no answer. Answer in words.")
        schema = self._composer.options.output_schema
        return answers.structured(got.reading.text, schema) if schema else got.reading.text

    def _correct(self, problem: InvalidReply, got: Exchange, stance: Stance, repairs: int) -> Stance:
        """Tells the model what was wrong, and returns how to ask next."""
        reading, name = got.reading, self._model.name
        if got.out_of_tokens and not (reading.text or reading.calls) and (reading.reasoning or not got.raw):
            raise NoValidReply(
                f"{name} spent all its tokens on reasoning. Raise max_tokens, or set thinking to off."
            )
        if repairs > MOST_REPAIRS:
            remedy = (
                "Raise max_tokens." if got.out_of_tokens else "Reword the prompt, or try a stronger model."
            )
            raise NoValidReply(f"{name} gave no valid reply in {repairs} tries. {problem} {remedy}")
        self._note(f"Repair {repairs}: {problem}")
        said = got.raw if got.raw.strip() else "\n".join(map(str, reading.calls)) or "…"
        self._corrections += [Turn("assistant", said[-2000:]), Turn("user", f"{problem} Try again.")]
        if not (reading.calls or reading.problem):
            return Stance.MUST_ANSWER if reading.text else stance
        # A grammar would turn a call of a tool that does not exist into a call of one that does.
        fixable = self._can_force_a_call and not isinstance(problem, UnknownTool)
        return Stance.MUST_CALL if stance is Stance.FREE and fixable else stance

    def _note(self, text: str) -> None:
        self._notes.append(text)
        report(Status(text))
