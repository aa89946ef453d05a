"""A knowledge graph in SQLite: entities by name, and their edges. Every look-up is bounded."""

import contextlib
import difflib
import functools
import sqlite3
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import ToolError, ToolLoopError
from ..events import Status, report
from ..files import revision
from ..store import Store
from ..tasks import in_thread, stop_if_abandoned
from ..tools.tool import Fact
from .indexing import store_for
from .keywords import TOKENIZER, best_rows, terms
from .triples import triples_in

MOST_RELATIONS = 100
"""Of one entity, in each direction."""
LONGEST_NAME = 80
_TABLES = f"""
CREATE TABLE source (revision TEXT);
CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT, key TEXT, backwards TEXT);
CREATE INDEX entities_by_key ON entities (key);
CREATE INDEX entities_by_ending ON entities (backwards);
CREATE VIRTUAL TABLE names USING fts5 (terms, {TOKENIZER});
CREATE TABLE relations (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE edges (
    near INTEGER, forward INTEGER, relation INTEGER, far INTEGER, note TEXT,
    PRIMARY KEY (near, forward, relation, far)
) WITHOUT ROWID;
"""
_RELATIONS_OF = f"""
WITH RECURSIVE found (last) AS (
    VALUES (-1) UNION ALL
    SELECT (SELECT min(relation) FROM edges WHERE near = ? AND forward = ? AND relation > last)
    FROM found WHERE last IS NOT NULL LIMIT {MOST_RELATIONS + 1}
) SELECT last FROM found WHERE last >= 0
"""


@dataclass(frozen=True)
class Edge:
    """A fact as seen from its `near` end. It is `forward` if that end is the subject."""

    near: int
    forward: bool
    relation: int
    far: int
    note: str = ""


def key_of(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


@dataclass(frozen=True, repr=False)
class KnowledgeGraph:
    store: Store

    @classmethod
    async def open(cls, file: Path, indexes: Path) -> "KnowledgeGraph":
        store = store_for(file, indexes, "graph", _TABLES)
        with store.reading() as db:
            is_current = db.execute("SELECT revision FROM source").fetchone() == (revision(file),)
        if not is_current:
            await in_thread(lambda: _build(store, file))
        return cls(store)

    @contextlib.contextmanager
    def reading(self) -> Iterator["Reader"]:
        with self.store.reading() as db:
            yield Reader(db)


def _build(store: Store, file: Path) -> None:
    entities: dict[str, tuple[int, str]] = {}
    relations: dict[str, tuple[int, str]] = {}
    seen, keyed = revision(file), functools.lru_cache(2**16)(key_of)

    def number(known: dict[str, tuple[int, str]], name: str) -> int:
        return known.setdefault(keyed(name), (len(known), name))[0]

    def edges() -> Iterator[tuple[int, int, int, str]]:
        for count, (first, relation, last, note) in enumerate(triples_in(file)):
            if count % 50_000 == 0:
                stop_if_abandoned()
                report(Status(f"Reading the graph: {count:,} facts"))
            yield number(entities, first), number(relations, relation), number(entities, last), note

    with store.writing() as db:
        for table in ("source", "entities", "names", "relations", "edges"):
            db.execute(f"DELETE FROM {table}")
        db.execute("CREATE TEMP TABLE facts (first, relation, last, note)")
        db.executemany("INSERT INTO facts VALUES (?, ?, ?, ?)", edges())
        if not entities:
            raise ToolLoopError(f"{file.name} holds no facts. Write each as subject, relation, object.")
        db.execute(
            "INSERT OR IGNORE INTO edges SELECT first, 1, relation, last, note FROM facts "
            "UNION ALL SELECT last, 0, relation, first, note FROM facts ORDER BY 1, 2, 3, 4"
        )
        db.executemany("INSERT INTO relations VALUES (?, ?)", relations.values())
        db.executemany(
            "INSERT INTO entities VALUES (?, ?, ?, ?)",
            ((*row, key, key[::-1]) for key, row in entities.items()),
        )
        words = ((entity, " ".join(terms(name))) for entity, name in entities.values())
        db.executemany("INSERT INTO names (rowid, terms) VALUES (?, ?)", words)
        db.execute("INSERT INTO source VALUES (?)", [seen])


class Reader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.relation = functools.cache(self._relation)
        self.kinds = functools.cache(lambda entity: list(self._kinds(entity)))

    def name(self, entity: int) -> str:
        return str(self._db.execute("SELECT name FROM entities WHERE id = ?", [entity]).fetchone()[0])

    def _relation(self, relation: int) -> str:
        name: str = self._db.execute("SELECT name FROM relations WHERE id = ?", [relation]).fetchone()[0]
        return name.replace("_", " ")

    def fact(self, edge: Edge) -> Fact:
        first, last = (edge.near, edge.far) if edge.forward else (edge.far, edge.near)
        return self.name(first), self.relation(edge.relation), self.name(last)

    def _kinds(self, entity: int) -> Iterator[tuple[bool, int]]:
        """The entity's relations with their directions, found without reading a hub's edges."""
        for forward in (True, False):
            yield from ((forward, row[0]) for row in self._db.execute(_RELATIONS_OF, [entity, forward]))

    def edges(self, entity: int, kind: tuple[bool, int] | None, most: int) -> list[Edge]:
        of_kind = "AND forward = ? AND relation = ?" if kind else ""
        rows = self._db.execute(
            f"SELECT * FROM edges WHERE near = ? {of_kind} LIMIT ?", [entity, *(kind or ()), most]
        )
        return [Edge(*row) for row in rows]

    def find(self, name: str) -> int:
        """The entity of that name, the one named inside it, or the one clearly most like it."""
        key = key_of(name)[:LONGEST_NAME] if self._exact(key_of(name)) is None else key_of(name)
        if (exact := self._exact(key)) is not None:
            return exact
        scores = {entity: _likeness(key, other) for entity, other in self._alike(key).items()}
        ranked = sorted(scores, key=lambda entity: -scores[entity])
        close = [entity for entity in ranked if scores[entity] >= max(scores[ranked[0]] - 0.05, 0.75)]
        if len(close) == 1:
            return close[0]
        if not close and (inside := self.named_in(key)) is not None:
            return inside
        offered = [self.name(entity) for entity in (close or ranked)[:5] if scores[entity] > 0.5]
        hint = f" Did you mean {' or '.join(offered)}?" if offered else ""
        raise ToolError(f"The graph has no entity called {name}.{hint}")

    def named_in(self, text: str) -> int | None:
        """The entity with the longest name that stands in the text as whole words."""
        key = key_of(text)[: 4 * LONGEST_NAME]
        cuts = [at for at in range(len(key) + 1) if not _splits_a_word(key, at)]
        spans = {key[a:b] for a in cuts for b in cuts if 1 < b - a <= LONGEST_NAME}
        found = map(self._exact, sorted(spans, key=lambda span: (-len(span), key.index(span))))
        return next((entity for entity in found if entity is not None), None)

    def _exact(self, key: str) -> int | None:
        row = self._db.execute("SELECT id FROM entities WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def _alike(self, key: str) -> dict[int, str]:
        """Those that share a word with it, or sort near it by their start or by their end."""
        found = {entity: key_of(self.name(entity)) for entity in best_rows(self._db, "names", key, 20)}
        for column, value in (("key", key), ("backwards", key[::-1])):
            for side in (f">= ? ORDER BY {column}", f"< ? ORDER BY {column} DESC"):
                found |= self._db.execute(
                    f"SELECT id, key FROM entities WHERE {column} {side} LIMIT 20", [value]
                )
        return found


def _splits_a_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u2e80"  # Chinese has no gaps between words.


def _likeness(asked: str, name: str) -> float:
    if (numbers := [c for c in asked if c.isdigit()]) and numbers != [c for c in name if c.isdigit()]:
        return 0.6  # "Room 12" is no slip for "Room 13".
    is_part = set(terms(asked)) <= set(terms(name)) and bool(terms(asked))
    return 0.9 if is_part else difflib.SequenceMatcher(None, asked, name[: 2 * LONGEST_NAME]).ratio()
