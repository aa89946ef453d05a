"""Holds transformers' sampling to a JSON Schema, with llguidance."""

import json
from typing import Any

import llguidance
import llguidance.numpy
import numpy as np
import torch

from ...errors import ConstraintRefused
from ..base import Constraint

# One space after each comma and colon: what models were trained on, and no room to ramble.
_JSON_STYLE: Any = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,
}


class GrammarMask:
    """A logits processor. Drafted tokens can be taken back, so it keeps the state after each."""

    def __init__(
        self, vocabulary: llguidance.LLTokenizer, constraint: Constraint, prompt_length: int
    ) -> None:
        schema = json.dumps(constraint.schema | {"x-guidance": _JSON_STYLE})
        grammar = llguidance.LLMatcher.grammar_from_lark(f"start: /[ \\n]/? body\nbody: %json {schema}")
        self._fresh = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        if self._fresh.is_error():
            raise ConstraintRefused(f"llguidance cannot enforce this schema: {self._fresh.get_error()}")
        self._vocabulary = vocabulary
        self._trigger = constraint.trigger.encode()
        self._prompt_length = prompt_length
        self._bitmask = llguidance.numpy.allocate_token_bitmask(1, vocabulary.vocab_size)
        self._tokens: list[int] = []
        self._states: list[tuple[llguidance.LLMatcher | None, bytes]] = [
            (None if self._trigger else self._fresh, b"")
        ]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        tokens = input_ids[0, self._prompt_length :].tolist()
        kept = shared_prefix(tokens, self._tokens)
        del self._states[kept + 1 :]
        for token in tokens[kept:]:
            self._states.append(self._after(*self._states[-1], token))
        self._tokens = tokens
        matcher = self._states[-1][0]
        if matcher is None or matcher.is_error():
            return scores
        llguidance.numpy.fill_next_token_bitmask(matcher, self._bitmask)
        allowed = np.unpackbits(self._bitmask.view(np.uint8), bitorder="little")[: scores.shape[-1]]
        return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)

    def _after(
        self, matcher: llguidance.LLMatcher | None, free_text: bytes, token: int
    ) -> tuple[llguidance.LLMatcher | None, bytes]:
        if matcher is None:
            free_text += self._vocabulary.decode_bytes([token])
            _, found, overshoot = free_text.rpartition(self._trigger)
            if not found or free_text.count(b"<think>") > free_text.count(b"</think>"):
                return None, free_text.replace(self._trigger, b"")
            matcher = self._fresh.deep_copy()
            matcher.consume_tokens(self._vocabulary.tokenize_bytes(overshoot))
        else:
            matcher = matcher.deep_copy()
            matcher.consume_token(token)
        return (None if self._trigger and matcher.is_stopped() else matcher), b""


def shared_prefix(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
