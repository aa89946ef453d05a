"""Takes a key out of a reply that echoes it, even if it arrives in pieces."""

import json
from dataclasses import replace
from typing import Any

from ..chat import Echo
from ..events import Streamed
from .base import Finished, NativeCall, Piece


class Scrubber:
    def __init__(self, secret: str) -> None:
        self._secret = secret
        self._held = ["", ""]

    def __call__(self, piece: Piece) -> list[Piece]:
        match piece if self._secret else None:
            case Streamed(text, reasoning):
                return [Streamed(self._release(0, text), self._release(1, reasoning))]
            case NativeCall(name, arguments, call_id):
                return [NativeCall(*self._clean([name, arguments, call_id]))]
            case Echo(data=data) as echo:
                return [replace(echo, data=self._clean(data))]
            case Finished():
                return [Streamed(*self._held), piece]
        return [piece]

    def _clean(self, value: Any) -> Any:
        return json.loads(json.dumps(value).replace(json.dumps(self._secret)[1:-1], "[key]"))

    def _release(self, channel: int, more: str) -> str:
        """Holds back an ending that could be the key's beginning."""
        text = (self._held[channel] + more).replace(self._secret, "[key]")
        starts = range(max(0, len(text) - len(self._secret)), len(text) + 1)
        safe = next(start for start in starts if self._secret.startswith(text[start:]))
        self._held[channel] = text[safe:]
        return text[:safe]
