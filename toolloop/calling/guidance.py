"""Helps a small model with whether to call at all, which is where such models lose most."""

import itertools
import re
from collections.abc import Sequence

from ..chat import Call, Chat, Result
from ..tools.tool import Tool
from .checking import InvalidReply, checked
from .exchange import Exchange
from .grounding import follows_from, is_foreign, miscopied, support, words, words_of
from .habits import Eager, Untrained, hesitation


class Guide:
    """The less of a call can be traced to the chat, the surer of it the model has to be."""

    def __init__(self, habit: Eager | Untrained, chat: Chat, tools: Sequence[Tool]) -> None:
        self.habit = habit
        self._tools = {tool.name: tool for tool in tools}
        self._results = [step for step in chat.turn if isinstance(step, Result)]
        self._made = [result.call for result in self._results]
        self._said = words([chat.system, *(step.text for step in chat.steps)])
        self._request = request = chat.question
        self._foreign = is_foreign(request)
        self._done = [result for result in self._results if not result.failed]
        self._left_over = words(request) - words_of([result.call for result in self._done])

    def worth_running(self, calls: Sequence[Call], reply: Exchange) -> tuple[Call, ...]:
        """After the first call that nobody asked for, a small model only makes up more."""
        related = list(itertools.dropwhile(lambda call: not words_of([call]) & self._said, calls))
        kept: list[Call] = []
        for call in related or calls:
            if call not in self._made:
                if call in kept or not self._is_wanted(call, [*self._made, *kept], reply):
                    break
                kept.append(call)
        return tuple(kept)

    def has_heard_enough(self, reply: Exchange) -> bool:
        try:
            calls = checked(reply.reading.calls, list(self._tools.values()))
        except InvalidReply:
            return False
        kept = self.worth_running(calls, reply)
        last = calls[-1:]
        return any(call not in (*kept, *self._made) or calls.count(call) > 1 for call in last)

    def tools_to_go_on_with(self) -> tuple[Tool, ...]:
        """A small model stops at its first result. These are the unused tools that the rest asks for."""
        if not self._done:
            return ()
        # A stray number is no reason to run a tool that nobody named, unless all it can do is sums.
        has_sums = _has_number(self._left_over) and _has_number(words(self._done[-1].text))
        used = {result.call.name for result in self._done}
        return tuple(
            tool
            for name, tool in self._tools.items()
            if name not in used and (words(name) & self._left_over or (name == "calculator" and has_sums))
        )

    def goes_on(self, call: Call) -> bool:
        """Whether the call joins a result to what is left of the request."""
        found = words([result.text for result in self._done])
        found |= {"image"} if any(result.images for result in self._done) else set()
        joins = words(call.arguments) & found and words_of([call]) & self._left_over
        return bool(joins) and call not in self._made

    def ignores_results(self, answer: str) -> bool:
        """Whether the answer has none of the words that the tools added to the chat."""
        news = words([result.text for result in self._done]) - words(self._request)
        return bool(news) and not news & words(answer)

    def missing_number(self, answer: str) -> str | None:
        """A long number that a tool gave, and that the answer garbles, or has no number in place of."""
        found = [result.text.strip() for result in self._done]
        if found and re.fullmatch(r"\d{4,}", found[-1]):
            own = words(answer) - words(self._request) - words_of(self._made)
            if found[-1] not in answer and not _has_number(own):
                return found[-1]
        return miscopied(answer, [*found, self._request]) if found else None

    def _is_wanted(self, call: Call, earlier: list[Call], reply: Exchange) -> bool:
        points = max(support(call, self._tools[call.name], self._said), self._foreign and not self._made)
        if isinstance(self.habit, Untrained):
            return follows_from(call, earlier, self._said) if earlier else points > 0
        if not earlier:
            limit = self.habit.when_unfitting if points else self.habit.when_fitting
            return points == 2 or hesitation(reply) <= limit
        alike = [each for each in earlier if each.name == call.name]
        if not self._results:
            return bool(alike) or self._foreign or follows_from(call, earlier, self._said)
        # Once it has a result, a small model tends to make idle calls, and then answers from those.
        given, asked = words(call.arguments), words(self._request)
        if words_of([call]) & self._left_over:
            return True
        if not alike:
            return bool(given - words_of(earlier)) and given <= self._said
        has_free_hand = points > 0 and not words(alike[0].arguments) & asked  # As in "paint some animals".
        is_related = given & (asked | (self._said - words_of(earlier)))
        return bool(is_related) or has_free_hand or self._results[-1].failed


def _has_number(found: set[str]) -> bool:
    return any(word[0].isdecimal() for word in found)
