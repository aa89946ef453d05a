"""A SQLite file with a format version. A write is whole or absent, even if the process is killed."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import ToolLoopError

WAIT_FOR_A_WRITER_SECONDS = 60


@dataclass(frozen=True)
class Store:
    file: Path
    tables: str
    version: int = 1

    def reading(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            db = sqlite3.connect(self.file, timeout=WAIT_FOR_A_WRITER_SECONDS, isolation_level=None)
            with contextlib.closing(db), db:
                self._prepare(db)
                db.execute(begin)
                yield db
        except sqlite3.DatabaseError as error:
            raise ToolLoopError(
                f"{self.file} cannot be used: {error}. Check the disk, or move the file away to start afresh."
            ) from None

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not _version(db):
            db.execute("BEGIN IMMEDIATE")
            if not _version(db):  # Another run may have got there first.
                for statement in [*self.tables.split(";"), f"PRAGMA user_version = {self.version}"]:
                    db.execute(statement)
            db.commit()
        if _version(db) > self.version:
            raise ToolLoopError(f"{self.file} was written by a newer ToolLoop. Update the pack.")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
