"""Named chats. Turns are only ever added, so two runs on one name lose nothing."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..chat import Chat, Loaded, Step, turns_of
from ..errors import ToolLoopError
from ..records import recorded, restored
from ..store import Store

_TABLES = """
CREATE TABLE turns (id INTEGER PRIMARY KEY AUTOINCREMENT, chat TEXT, key TEXT UNIQUE, steps TEXT);
CREATE INDEX turns_by_chat ON turns (chat);
CREATE TABLE personas (chat TEXT PRIMARY KEY, system TEXT);
CREATE TABLE summaries (chat TEXT PRIMARY KEY, summary TEXT, steps INTEGER);
"""


def memory_name(typed: str) -> str:
    if not typed.strip():
        raise ToolLoopError("The memory has no name. Give it one: chats with the same name share it.")
    return typed.strip().casefold()


class Chats:
    def __init__(self, folder: Path) -> None:
        self._store = Store(folder / "chats.sqlite", _TABLES)

    def load(self, name: str) -> Chat:
        name = memory_name(name)
        with self._store.reading() as db:
            turns = db.execute("SELECT steps FROM turns WHERE chat = ? ORDER BY id", [name]).fetchall()
            [system] = db.execute("SELECT system FROM personas WHERE chat = ?", [name]).fetchone() or [""]
            found = db.execute("SELECT summary, steps FROM summaries WHERE chat = ?", [name]).fetchone()
        steps = tuple(restored(record) for (turn,) in turns for record in json.loads(turn))
        summary, summarised = found or ("", 0)
        return Chat(steps, system, summary=summary, summarised=summarised, loaded=Loaded(name, len(steps)))

    def save(self, chat: Chat) -> list[int]:
        """Adds the whole turns since the chat was loaded, each once. Returns what `take_back` needs."""
        if not chat.loaded:
            raise ToolLoopError("This chat does not come from a memory. Start it with Load Memory.")
        chat.check_calls_ran()
        return self._add(chat.loaded, turns_of(chat.steps[chat.loaded.steps :]), chat.system)

    def add(self, name: str, chat: Chat) -> None:
        """Adds a chat from elsewhere, after what is already there."""
        self._add(Loaded(memory_name(name), 0), [chat.steps], chat.system)

    def _add(self, loaded: Loaded, turns: Iterable[Sequence[Step]], system: str) -> list[int]:
        added, history = [], hashlib.sha256(loaded.token.encode())
        with self._store.writing() as db:
            for turn in turns:
                steps = json.dumps(list(map(recorded, turn)))
                history.update(steps.encode())
                row = [loaded.name, history.hexdigest(), steps]
                cursor = db.execute("INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?)", row)
                added += [cursor.lastrowid] if cursor.rowcount and cursor.lastrowid else []
            if system:
                db.execute("REPLACE INTO personas VALUES (?, ?)", [loaded.name, system])
        return added

    def take_back(self, turns: Iterable[int]) -> None:
        with self._store.writing() as db:
            db.executemany("DELETE FROM turns WHERE id = ?", [[turn] for turn in turns])

    def keep_summary(self, chat: Chat) -> None:
        assert chat.loaded
        with self._store.writing() as db:
            if db.execute("SELECT 1 FROM turns WHERE chat = ?", [chat.loaded.name]).fetchone():
                db.execute(
                    "REPLACE INTO summaries VALUES (?, ?, ?)",
                    [chat.loaded.name, chat.summary, chat.summarised],
                )

    def clear(self, name: str) -> None:
        with self._store.writing() as db:
            for table in ("turns", "personas", "summaries"):
                db.execute(f"DELETE FROM {table} WHERE chat = ?", [memory_name(name)])
