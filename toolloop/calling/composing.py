"""Writes the request for one step, in the way that this model and its server will take it."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..chat import Chat, Message, Mode
from ..errors import ConstraintRefused, ImagesRefused, Refused, SystemRefused, ToolLoopError, ToolsRefused
from ..models.base import Constraint, Request, Traits, Turn
from ..options import Options
from ..tools.tool import Tool
from . import answers
from .fitting import Fitted, fit, size_of, tokens_in
from .formats import RESULTS_ONLY, Format, as_json, calls_schema
from .transcript import alternating, paragraphs, transcript

CLOSING = "This is the last step. Do not call any tool. Answer now, from what you have."
REPLY_ALLOWANCE = 1024


class Stance(enum.Enum):
    FREE = enum.auto()
    MUST_CALL = enum.auto()
    MUST_ANSWER = enum.auto()


@dataclass
class Lessons:
    """What a model's server has turned down during this run."""

    refused: set[type[Refused]] = field(default_factory=set)
    room: int | None = None
    """How many tokens of a request, by our estimate, it can be trusted to take."""


@dataclass(frozen=True)
class Composer:
    chat: Chat
    model_name: str
    tools: Sequence[Tool]
    options: Options
    traits: Traits
    lessons: Lessons
    format: Format

    @property
    def mode(self) -> Mode:
        in_prompt = self.options.tools_in_prompt
        if not self.tools:
            return "no tools"
        if self.options.code_actions and in_prompt is False:
            raise ToolLoopError(
                "Code actions describe the tools in the system prompt. "
                "Set is_tools_in_sys_prompt to auto or enable, or action_format to json."
            )
        lacks_native = self.traits.native_tools is False or ToolsRefused in self.lessons.refused
        if in_prompt is False and lacks_native:
            raise self.no_native_calling("Its server or chat template does not support tools.")
        return "code" if self.options.code_actions else "prompt" if in_prompt or lacks_native else "native"

    @property
    def constrained(self) -> bool:
        return self.options.constrained and ConstraintRefused not in self.lessons.refused

    @property
    def _sees(self) -> bool:
        return self.traits.vision is not False and ImagesRefused not in self.lessons.refused

    def check_vision(self, cause: str = "") -> None:
        if not self._sees and any(isinstance(step, Message) and step.images for step in self.chat.turn):
            raise ToolLoopError(
                f"{self.model_name} cannot see images. {cause}".rstrip()
                + " Choose a vision model, or disconnect the images."
            )

    def no_native_calling(self, cause: str) -> ToolLoopError:
        return ToolLoopError(
            f"{self.model_name} has no tool calling of its own. {cause} "
            "Set is_tools_in_sys_prompt to enable or auto."
        )

    def request(self, stance: Stance, corrections: Sequence[Turn]) -> tuple[Request, str]:
        """Also returns a note on what had to be left out."""
        native, fitted = self.mode == "native", self._fitted(stance, corrections)
        offered, system = self._offered(stance), self._system(stance)
        written_as = None if native else self.format if offered else RESULTS_ONLY
        handles = any(tool.image_arguments for tool in self.tools)
        turns = [
            *(
                [Turn("user" if SystemRefused in self.lessons.refused else "system", system)]
                if system
                else []
            ),
            *transcript(self.chat, fitted.steps, written_as, sees=self._sees, handles=handles),
            *([Turn("user", CLOSING)] if self.chat.closing and self.tools else []),
            *corrections,
        ]
        request = Request(alternating(turns), self.options.sampling)
        constraint = self._constraint(stance) if self.constrained else None
        # Servers refuse a grammar together with their own tool calling.
        own_calling = native and (constraint is None or constraint.trigger)
        return replace(request, tools=offered if own_calling else (), constraint=constraint), fitted.note

    def make_room(self, stance: Stance, corrections: Sequence[Turn]) -> None:
        """After the server has called a request too long."""
        size = size_of(self._fitted(stance, corrections).steps)
        self.lessons.room = self._overhead(stance, corrections) + size * 2 // 3

    def _offered(self, stance: Stance) -> tuple[Tool, ...]:
        return () if stance is Stance.MUST_ANSWER and self.mode != "native" else tuple(self.tools)

    def _system(self, stance: Stance) -> str:
        offered, schema = self._offered(stance), self.options.output_schema
        return paragraphs(
            self.chat.system,
            self.chat.summary and f"A summary of the chat so far:\n{self.chat.summary}",
            *(tool.notes for tool in self.tools),
            self.format.instructions(offered) if offered and self.mode != "native" else "",
            answers.instructions(schema) if schema else "",
        )

    def _overhead(self, stance: Stance, corrections: Sequence[Turn]) -> int:
        listed = as_json([tool.definition for tool in self.tools]) if self.mode == "native" else ""
        return tokens_in(paragraphs(self._system(stance), listed, *(turn.text for turn in corrections)))

    def _fitted(self, stance: Stance, corrections: Sequence[Turn]) -> Fitted:
        steps, window, room = self.chat.steps[self.chat.summarised :], self.traits.window, self.lessons.room
        if window and not room:
            room = window - min(self.options.sampling.max_tokens or REPLY_ALLOWANCE, window // 4)
        return fit(steps, room - self._overhead(stance, corrections)) if room else Fitted(steps)

    def _constraint(self, stance: Stance) -> Constraint | None:
        if stance is Stance.MUST_ANSWER:
            schema = self.options.output_schema
            return Constraint(schema.closed) if schema else None
        if stance is Stance.MUST_CALL:
            return Constraint(calls_schema(self.tools))
        if self.traits.constrains_after_trigger and self.format.trigger:
            calls = calls_schema(self.tools, single=self.format.one_call_a_trigger, at_least=0)
            return Constraint(calls, self.format.trigger)
        return None
