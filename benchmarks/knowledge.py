"""Recall with a real embedding model, and time and memory at two sizes ten times apart."""

import asyncio
import itertools
import multiprocessing
import random
import resource
import statistics
import tempfile
import time
import zlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from toolloop import Chat, Documents, KnowledgeGraph, Message, graph_tools
from toolloop.knowledge.embedders import Embedder, LocalEmbedder

from .passages import CHINESE, ENGLISH
from .rig import Row, print_table

T = TypeVar("T")
EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = [f"w{rank}" for rank in range(1, 50_001)]
COMMONNESS = list(itertools.accumulate(1 / rank for rank in range(1, 50_001)))  # As in real text.


class RandomVectors(Embedder):
    """Of a real model's size. Embedding 100,000 passages for real would time the model, not the search."""

    name, batch = "random", 1000

    async def embed(self, texts: Sequence[str]) -> Any:
        return np.random.default_rng(zlib.crc32(texts[0].encode())).random((len(texts), 384), np.float32)


async def timed(work: Awaitable[T]) -> tuple[T, float]:
    started = time.perf_counter()
    return await work, time.perf_counter() - started


async def milliseconds(queries: Iterable[Awaitable[object]]) -> str:
    costs = [(await timed(query))[1] * 1000 for query in queries]
    return f"{statistics.median(costs):.0f} ms, slowest {max(costs):.0f} ms"


async def recall(folder: Path, language: str) -> list[Row]:
    pairs = [line.split("|") for line in {"English": ENGLISH, "Chinese": CHINESE}[language].splitlines()]
    for number, (passage, _) in enumerate(pairs):
        (folder / f"{number}.txt").write_text(passage, "utf-8")
    documents = await Documents.open(folder, folder / ".index", LocalEmbedder(EMBEDDING_MODEL))
    hits = dict.fromkeys(("keywords", "vectors", "both"), 0)
    for passage, question in pairs:
        alone = [await search(question, 5) for search in (documents.by_keywords, documents.by_meaning)]
        for way, found in zip(
            hits, [*map(documents.passages_at, alone), await documents.search(question, 5)], strict=True
        ):
            hits[way] += passage in [each.text for each in found]
    return [
        (f"Recall at 5 of {len(pairs)}, {language}", ", ".join(f"{way} {n}" for way, n in hits.items()), "")
    ]


async def search(folder: Path, files: int) -> list[Row]:
    chance = random.Random(files)

    def words(count: int) -> str:
        return " ".join(chance.choices(WORDS, cum_weights=COMMONNESS, k=count))

    for number in range(files):
        (folder / f"{number}.txt").write_text("\n\n".join(words(90) for _ in range(100)))
    documents, building = await timed(Documents.open(folder, folder / ".index", RandomVectors()))
    _, reopening = await timed(Documents.open(folder, folder / ".index", RandomVectors()))
    await documents.search("w9")  # The vectors are read once.
    size, costs = (
        f"{documents.passages:,} passages",
        await milliseconds(documents.search(words(7)) for _ in range(40)),
    )
    return [
        (f"Indexing {size}", f"{building:.1f} s, {_peak_megabytes()}", ""),
        (f"Opening {files:,} unchanged files", f"{reopening:.2f} s", "1 s"),
        (f"Searching {size}, both ways", costs, "100 ms"),
    ]


async def graph(folder: Path, facts: int) -> list[Row]:
    chance = random.Random(facts)
    with (folder / "graph.csv").open("w") as file:
        for number in range(facts):
            hub_or_any = int((facts // 5) ** chance.random())
            print(f"Item {number // 5},{chance.choice(WORDS[:40])},Item {hub_or_any}", file=file)
    opened, building = await timed(KnowledgeGraph.open(folder / "graph.csv", folder))
    query, paths = graph_tools(opened)
    names = [f"Item {int((facts // 5 - 1) ** chance.random())}" for _ in range(21)]
    asked = Chat((Message("What is the w3 of the w2 of its w1?"),))
    chains = await milliseconds(
        query.call({"entity": name.replace("te", "et", n % 2)}, asked) for n, name in enumerate(names)
    )
    joins = await milliseconds(
        paths.call({"entity": a, "other_entity": b}, asked) for a, b in itertools.pairwise(names)
    )
    return [
        (f"Indexing {facts:,} facts", f"{building:.1f} s, {_peak_megabytes()}", ""),
        (f"query_graph on {facts:,} facts", chains, "100 ms"),
        (f"find_paths on {facts:,} facts", joins, "100 ms"),
    ]


def _peak_megabytes() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB"


def in_a_folder(measure: Callable[[Path, Any], Any], size: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(measure(Path(folder), size))


def main() -> None:
    plan = [
        (recall, "English"),
        (recall, "Chinese"),
        (search, 100),
        (search, 1000),
        (graph, 10**5),
        (graph, 10**6),
    ]
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:  # So that each peak of memory is its own.
        print_table(row for step in plan for row in pool.apply(in_a_folder, step))


if __name__ == "__main__":
    main()
