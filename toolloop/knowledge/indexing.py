"""Keeps the stored index of a file or folder in step with what is on disk."""

import hashlib
import os
import sqlite3
import time
from pathlib import Path

from ..errors import ToolLoopError
from ..events import Status, report
from ..extras import MissingExtra
from ..files import revision
from ..store import Store
from ..tasks import stop_if_abandoned
from .keywords import TOKENIZER, terms
from .reading import SUFFIXES, pages_of
from .splitting import passages_of

MOST_FILES = 20_000
MOST_BYTES = 2_000_000_000
COMMIT_SECONDS = 0.5
_OLD_OFFICE = {".doc", ".xls", ".xlsx", ".ppt", ".pptx"}
_TABLES = f"""
CREATE TABLE files (name TEXT PRIMARY KEY, revision TEXT NOT NULL, problem TEXT NOT NULL);
CREATE TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT, page INTEGER, text TEXT);
CREATE INDEX passages_by_file ON passages (file);
CREATE VIRTUAL TABLE words USING fts5 (terms, {TOKENIZER});
CREATE TABLE vectors (passage INTEGER, embedder TEXT, vector BLOB, UNIQUE (passage, embedder));
"""


def store_for(path: Path, folder: Path, kind: str = "documents", tables: str = _TABLES) -> Store:
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    return Store(folder / f"{kind}-{name}.sqlite", tables)


def documents_in(path: Path) -> dict[str, Path]:
    """By the name that passages give as their source. Hidden files and links are passed over."""
    if path.is_file():
        return {path.name: path}
    if not path.is_dir():
        raise ToolLoopError(f"There is no file or folder {path.name}. Check its name.")
    found = {}
    for parent, folders, names in os.walk(path):
        inside = (name for name in folders if not name.startswith("."))
        folders[:] = [
            name for name in inside if Path(parent, name).resolve().parent == Path(parent).resolve()
        ]
        for file in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            if file.suffix.lower() in SUFFIXES | _OLD_OFFICE and not file.is_symlink():
                found[file.relative_to(path).as_posix()] = file
        if len(found) > MOST_FILES:
            raise ToolLoopError(f"{path.name} has over {MOST_FILES:,} documents. Choose a smaller folder.")
    return found


def update(store: Store, path: Path) -> None:
    """Each commit holds whole files, so a stopped run goes on where it stopped."""
    files = documents_in(path)
    with store.reading() as db:
        known = dict(db.execute("SELECT name, revision FROM files"))
    changed = [name for name, file in files.items() if known.get(name) != revision(file)]
    if sum(files[name].stat().st_size for name in changed) > MOST_BYTES:
        raise ToolLoopError(f"{path.name} has over {MOST_BYTES / 1e9:g} GB of documents. Choose fewer.")
    todo = [*changed, *known.keys() - files.keys()]
    total = len(todo)
    while todo:
        report(Status(f"Reading documents: {total - len(todo)} of {total}"))
        with store.writing() as db:
            deadline = time.monotonic() + COMMIT_SECONDS
            while todo and time.monotonic() < deadline:
                _forget(db, name := todo.pop())
                if name in files:
                    _learn(db, name, files[name])


def _forget(db: sqlite3.Connection, name: str) -> None:
    for table, column in (("words", "rowid"), ("vectors", "passage"), ("passages", "id")):
        db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM passages WHERE file = ?)", [name])
    db.execute("DELETE FROM files WHERE name = ?", [name])


def _learn(db: sqlite3.Connection, name: str, file: Path) -> None:
    seen, pages = revision(file), []
    try:
        if file.suffix.lower() in _OLD_OFFICE:
            raise ToolLoopError(f"{file.name} is in a format that is not read. Save it as PDF, DOCX or CSV.")
        pages = pages_of(file)
        blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip() and len(pages) > 1]
        problem = f"{file.name} has no text on page {', '.join(blank[:20])}." if blank else ""
    except (MissingExtra, OSError) as error:
        seen, problem = "", f"{file.name} was not read. {error}"  # So that it is tried again.
    except ToolLoopError as error:
        problem = str(error)
    db.execute("INSERT INTO files VALUES (?, ?, ?)", [name, seen, problem])
    for number, page in enumerate(pages, 1):
        for text in passages_of(page.encode("utf-8", "replace").decode()):
            stop_if_abandoned()
            place = number if file.suffix.lower() == ".pdf" else None
            row = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", [name, place, text]).lastrowid
            db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", [row, " ".join(terms(text))])
