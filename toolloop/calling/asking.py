"""Gets one valid reply out of a model. Nothing outside `calling` knows how tools reached it."""

import contextlib
import enum
import time
from collections.abc import Sequence
from dataclasses import replace

from ..chat import Call, Chat, Message, Mode, Reply, Usage, names
from ..errors import ConstraintRefused, ImagesRefused, NoValidReply, Refused, ToolLoopError, ToolsRefused
from ..events import Asking, Status, report
from ..models.base import Constraint, Model, Request, Traits, Turn
from ..network import run_state
from ..options import Options
from ..tools.tool import Tool
from . import answers
from .checking import InvalidReply, UnknownTool, checked
from .exchange import Exchange, exchange
from .formats import RESULTS_ONLY, calls_schema, format_for
from .guidance import Guide
from .habits import Eager, habit_of
from .transcript import alternating, paragraphs, transcript

MOST_REPAIRS = 2
NEXT_STEP = "Using this result, do the next step of: {request}"
CLOSING = "This is the last step. Do not call any tool. Answer now, from what you have."


class Stance(enum.Enum):
    FREE = enum.auto()
    MUST_CALL = enum.auto()
    MUST_ANSWER = enum.auto()


async def ask(chat: Chat, model: Model, tools: Sequence[Tool], options: Options) -> tuple[Reply, str]:
    """Returns valid calls or an answer, and the last request as it was sent."""
    refused = (await run_state()).setdefault(("refused", model), set())
    return await _Step(chat, model, tools, options, await model.traits(), refused).run()


class _Step:
    def __init__(
        self,
        chat: Chat,
        model: Model,
        tools: Sequence[Tool],
        options: Options,
        traits: Traits,
        refused: set[type[Refused]],
    ) -> None:
        self._chat, self._model, self._tools, self._options = chat, model, tools, options
        self._traits = traits
        self._refused = refused
        """What this model's server has turned down during this run."""
        self._format = format_for(traits.template, model.name)
        self._number = 1 + sum(isinstance(step, Reply) for step in chat.turn)
        self._corrections: list[Turn] = []
        self._notes: list[str] = []
        self._usage, self._started = Usage(), time.perf_counter()
        self._guide: Guide | None = None

    async def run(self) -> tuple[Reply, str]:
        repairs = 0
        self._check_vision()
        stance = Stance.FREE if self._tools and not self._chat.closing else Stance.MUST_ANSWER
        if stance is Stance.FREE and self._constrained and self._mode == "prompt":
            stance = await self._find_guide()
        if self._guide and (found := await self._next_in_chain(self._guide)):
            calls, got = found
            return self._reply("", calls, got)
        while True:
            got = await self._exchange(stance)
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
            if got.out_of_tokens and not calls:
                self._note("The answer stops at the token limit.")
            return self._reply(text, calls, got)

    def _reply(self, text: str, calls: tuple[Call, ...], got: Exchange) -> tuple[Reply, str]:
        notes, seconds = tuple(self._notes), time.perf_counter() - self._started
        return Reply(text, calls, got.reading.reasoning, self._mode, notes, self._usage, seconds), got.sent

    async def _next_in_chain(self, guide: Guide) -> tuple[tuple[Call, ...], Exchange] | None:
        """Asks with only the unused tools on offer, and takes the reply only if it builds on a result."""
        if not (unused := guide.tools_to_go_on_with()):
            return None
        narrowed = _Step(self._chat, self._model, unused, self._options, self._traits, self._refused)
        narrowed._format = replace(self._format, after_results=NEXT_STEP)
        narrowed._guide = guide
        got = await narrowed._exchange(Stance.MUST_CALL)
        self._usage += got.usage
        with contextlib.suppress(InvalidReply):
            if (calls := checked(got.reading.calls[:1], unused)) and guide.goes_on(calls[0]):
                return calls, got
        return None

    async def _find_guide(self) -> Stance:
        with contextlib.suppress(Refused):
            habit, self._usage = await habit_of(self._model, self._traits, self._format)
            if habit:
                self._guide = Guide(habit, self._chat, self._tools)
                return Stance.FREE if isinstance(habit, Eager) else Stance.MUST_CALL
        return Stance.FREE

    @property
    def _mode(self) -> Mode:
        in_prompt = self._options.tools_in_prompt
        if not self._tools:
            return "no tools"
        lacks_native = self._traits.native_tools is False or ToolsRefused in self._refused
        if in_prompt is False and lacks_native:
            raise self._no_native_calling("Its server or chat template does not support tools.")
        return "prompt" if in_prompt or lacks_native else "native"

    @property
    def _constrained(self) -> bool:
        return self._options.constrained and ConstraintRefused not in self._refused

    @property
    def _sees(self) -> bool:
        return self._traits.vision is not False and ImagesRefused not in self._refused

    def _check_vision(self, cause: str = "") -> None:
        if not self._sees and any(isinstance(step, Message) and step.images for step in self._chat.steps):
            raise ToolLoopError(
                f"{self._model.name} cannot see images. {cause}".rstrip()
                + " Choose a vision model, or disconnect the images."
            )

    def _no_native_calling(self, cause: str) -> ToolLoopError:
        return ToolLoopError(
            f"{self._model.name} has no tool calling of its own. {cause} "
            "Set is_tools_in_sys_prompt to enable or auto."
        )

    async def _exchange(self, stance: Stance) -> Exchange:
        """Asks again without whatever the server refuses."""
        while True:
            report(Asking(self._number, self._mode))
            request = self._request(stance)
            try:
                heard_enough = self._guide.has_heard_enough if self._guide else None
                got = await exchange(self._model, request, self._tools, heard_enough)
            except Refused as refusal:
                if isinstance(refusal, ToolsRefused) and self._options.tools_in_prompt is False:
                    raise self._no_native_calling(str(refusal)) from None
                self._refused.add(type(refusal))
                self._check_vision(str(refusal))
                if self._request(stance) == request:
                    raise
                self._note(f"Asking another way, since {refusal}")
                continue
            self._usage += got.usage
            return got

    def _request(self, stance: Stance) -> Request:
        native, schema = self._mode == "native", self._options.output_schema
        offered = () if stance is Stance.MUST_ANSWER and not native else tuple(self._tools)
        system = paragraphs(
            self._chat.system,
            self._format.instructions(offered) if offered and not native else "",
            answers.instructions(schema) if schema else "",
        )
        written_as = None if native else self._format if offered else RESULTS_ONLY
        handles = any(tool.image_arguments for tool in self._tools)
        turns = [
            *([Turn("system", system)] if system else []),
            *transcript(self._chat, written_as, sees=self._sees, handles=handles),
            *([Turn("user", CLOSING)] if self._chat.closing and self._tools else []),
            *self._corrections,
        ]
        constraint = self._constraint(stance) if self._constrained else None
        # Servers refuse a grammar together with their own tool calling.
        own_calling = native and (constraint is None or constraint.trigger)
        return Request(
            alternating(turns),
            self._options.sampling,
            offered if own_calling else (),
            constraint,
            wants_odds=bool(stance is Stance.FREE and self._guide and isinstance(self._guide.habit, Eager)),
        )

    def _constraint(self, stance: Stance) -> Constraint | None:
        if stance is Stance.MUST_ANSWER:
            schema = self._options.output_schema
            return Constraint(schema.closed) if schema else None
        if stance is Stance.MUST_CALL:
            return Constraint(calls_schema(self._tools))
        if self._traits.constrains_after_trigger and self._format.trigger:
            calls = calls_schema(self._tools, single=self._format.one_call_a_trigger, at_least=0)
            return Constraint(calls, self._format.trigger)
        return None

    def _calls_in(self, got: Exchange) -> tuple[Call, ...]:
        if got.reading.problem:
            raise InvalidReply(got.reading.problem)
        return checked(got.reading.calls, self._tools)

    def _worth_running(self, calls: tuple[Call, ...], got: Exchange) -> tuple[Call, ...]:
        if not self._guide:
            return calls
        kept = self._guide.worth_running(calls, got)
        if dropped := tuple(call for call in calls if call not in kept):
            self._note(f"Not run, as repeated or not asked for: {names(dropped)}.")
        return kept

    def _answer_in(self, got: Exchange) -> str:
        if got.reading.declined or not got.reading.text:
            raise InvalidReply("The reply holds no answer. Answer in words.")
        schema = self._options.output_schema
        return answers.structured(got.reading.text, schema) if schema else got.reading.text

    def _correct(self, problem: InvalidReply, got: Exchange, stance: Stance, repairs: int) -> Stance:
        """Tells the model what was wrong, and returns how to ask next."""
        reading, name = got.reading, self._model.name
        meant_to_call = bool(reading.calls or reading.problem)
        if got.out_of_tokens and reading.reasoning and not (reading.text or reading.calls):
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
        if not meant_to_call:
            return Stance.MUST_ANSWER if reading.text else stance
        # A grammar would turn a call of a tool that does not exist into a call of one that does.
        fixable = self._constrained and self._mode == "prompt" and not isinstance(problem, UnknownTool)
        return Stance.MUST_CALL if stance is Stance.FREE and fixable else stance

    def _note(self, text: str) -> None:
        self._notes.append(text)
        report(Status(text))
