"""Search over documents: by keywords, and with an embedder by meaning too."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import ToolLoopError
from ..events import Status, report
from ..store import Store
from ..tasks import in_thread
from ..tools.tool import Tool, text_parameters
from .embedders import Embedder
from .indexing import store_for, update
from .keywords import best_rows

CANDIDATES = 20
RANK_DAMPING = 2
"""Low, so that what either search puts first stays near the top."""


@dataclass(frozen=True)
class Passage:
    file: str
    page: int | None
    text: str

    def __str__(self) -> str:
        return f"[{self.file}{f', page {self.page}' if self.page else ''}]\n{self.text}"


@dataclass(frozen=True, repr=False)
class Documents:
    store: Store
    embedder: Embedder | None
    passages: int
    problems: tuple[str, ...]
    """The files that could not be read, and why."""

    @classmethod
    async def open(cls, path: Path, indexes: Path, embedder: Embedder | None = None) -> "Documents":
        """`indexes` is the folder in which the index is kept."""
        store = store_for(path, indexes)
        await in_thread(lambda: update(store, path))
        with store.reading() as db:
            count = db.execute("SELECT count(*) FROM passages").fetchone()[0]
            problems = tuple(row[0] for row in db.execute("SELECT problem FROM files WHERE problem != ''"))
        if not count:
            advice = "Add text, Markdown, HTML, CSV, JSON, PDF or Word files."
            raise ToolLoopError(f"{path.name} has nothing to search. {' '.join(problems[:5]) or advice}")
        if embedder:
            await _embed_new_passages(store, embedder)
        return cls(store, embedder, count, problems)

    async def search(self, query: str, count: int = 4) -> list[Passage]:
        rankings = [await self.by_keywords(query, max(count, CANDIDATES))]
        if self.embedder and query.strip():
            rankings.append(await self.by_meaning(query, max(count, CANDIDATES)))
        scores: defaultdict[int, float] = defaultdict(float)
        for ranking in rankings:
            for rank, passage in enumerate(ranking):
                scores[passage] += 1 / (RANK_DAMPING + rank)
        return self.passages_at(sorted(scores, key=lambda passage: -scores[passage])[:count])

    async def by_keywords(self, query: str, count: int) -> list[int]:
        with self.store.reading() as db:
            return best_rows(db, "words", query, count)

    async def by_meaning(self, query: str, count: int) -> list[int]:
        assert self.embedder
        [vector] = _unit(await self.embedder.embed([query]))
        with self.store.reading() as db:
            newest = db.execute("SELECT max(rowid) FROM vectors").fetchone()[0]
            newest_passage = db.execute("SELECT max(id) FROM passages").fetchone()[0]
        ids, matrix = _matrix(self.store, self.embedder.name, (self.passages, newest, newest_passage))
        if matrix.shape[1] != len(vector):
            raise _other_model(self.store)
        closeness = matrix @ vector
        nearest = (-closeness).argpartition(min(count, len(ids) - 1))[:count]
        return [ids[index] for index in sorted(nearest, key=lambda index: -closeness[index])]

    def passages_at(self, ids: Sequence[int]) -> list[Passage]:
        with self.store.reading() as db:
            found = (db.execute("SELECT file, page, text FROM passages WHERE id = ?", [each]) for each in ids)
            return [Passage(*row) for rows in found for row in rows]

    async def text_about(self, query: str, count: int = 4) -> str:
        return "\n\n".join(map(str, await self.search(query, count))) or "No passage matches."

    def tool(self, name: str = "search_documents", count: int = 4) -> Tool:
        async def run(arguments: dict[str, Any]) -> str:
            return await self.text_about(arguments["query"], count)

        about = "Search the user's documents for passages about something."
        return Tool(name, about, text_parameters(query="What to look for."), run)


async def _embed_new_passages(store: Store, embedder: Embedder) -> None:
    with store.reading() as db:
        unembedded = "NOT EXISTS (SELECT 1 FROM vectors WHERE passage = id AND embedder = ?)"
        todo = [row[0] for row in db.execute(f"SELECT id FROM passages WHERE {unembedded}", [embedder.name])]
    per_commit = embedder.batch * 8
    for start in range(0, len(todo), per_commit):
        report(Status(f"Embedding passages: {start:,} of {len(todo):,}"))
        ids, vectors = todo[start : start + per_commit], list[bytes]()
        with store.reading() as db:
            texts = [
                db.execute("SELECT text FROM passages WHERE id = ?", [each]).fetchone()[0] for each in ids
            ]
        for first in range(0, len(texts), embedder.batch):
            vectors += map(bytes, _unit(await embedder.embed(texts[first : first + embedder.batch])))
        with store.writing() as db:
            rows = [(each, embedder.name, vector) for each, vector in zip(ids, vectors, strict=True)]
            db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def _unit(vectors: Sequence[Sequence[float]]) -> Any:
    import numpy as np

    matrix = np.asarray(vectors, "<f4")
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12).astype("<f4")


@functools.lru_cache(2)
def _matrix(store: Store, embedder: str, _generation: object) -> tuple[list[int], Any]:
    import numpy as np

    ids, data, sizes = [], bytearray(), set()
    with store.reading() as db:
        for passage, vector in db.execute(
            "SELECT passage, vector FROM vectors WHERE embedder = ?", [embedder]
        ):
            ids.append(passage)
            data += vector
            sizes.add(len(vector))
    if len(sizes) != 1:
        raise _other_model(store)
    return ids, np.frombuffer(data, "<f4").reshape(len(ids), -1)


def _other_model(store: Store) -> ToolLoopError:
    return ToolLoopError(f"Another model now has this embedder's name. Delete {store.file} to index afresh.")
