"""The reasoning across edges that small models cannot do for themselves."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..calling.grounding import content_words
from .graph import Edge, Reader

LONGEST_CHAIN = 4
BEAM = 30
FAN_OUT = 10
LONGEST_PATH = 6
MOST_EDGES_SEARCHED = 12_000
STEM = 4
_NOTHING: Counter[str] = Counter()

Chain = tuple[Edge, ...]


@dataclass(frozen=True)
class _Walk:
    chain: Chain
    at: int
    unused: Counter[str]
    score: float = 0
    guessed: bool = False
    """One step may take a relation that the question words differently."""


@functools.lru_cache(4096)
def stems(text: str) -> Counter[str]:
    return Counter(word[:STEM] for word in content_words(text))


def _named(relation: str, asked: Counter[str]) -> Counter[str]:
    """The words of `asked` that name the relation, if at least half of it is there."""
    own = stems(relation)
    if own.keys().isdisjoint(asked):
        return _NOTHING
    shared = own & asked
    return shared if shared.total() * 2 >= own.total() else _NOTHING


def along(graph: Reader, start: int, relations: Sequence[str]) -> list[Chain]:
    """Follows relations in order, against an edge only where none leads with it."""
    chains: list[Chain] = [()]
    for wanted in map(stems, relations[:LONGEST_PATH]):
        longer: list[Chain] = []
        for chain in chains:
            at = chain[-1].far if chain else start
            fits = {kind: _fit(graph.relation(kind[1]), wanted) for kind in graph.kinds(at)}
            if any(fits.values()):
                kind = max(fits, key=lambda kind: (fits[kind], kind[0]))
                longer += [(*chain, edge) for edge in graph.edges(at, kind, BEAM + 1)]
        chains = longer[: BEAM + 1]
    return chains if relations else []


def _fit(relation: str, wanted: Counter[str]) -> float:
    return _named(relation, wanted).total() / max((stems(relation) | wanted).total(), 1)


def guided(graph: Reader, start: int, question: str) -> list[Chain]:
    """The chains whose relations use up the most of the question's words."""
    walks, ended = [_Walk((), start, stems(question) - stems(graph.name(start)))], list[_Walk]()
    for _ in range(LONGEST_CHAIN):
        longer: list[_Walk] = []
        for walk in walks:
            for kind in graph.kinds(walk.at) if walk.unused else ():
                relation = graph.relation(kind[1])
                named = _named(relation, walk.unused)
                gain = 1 + named.total() / stems(relation).total() / 4 if named else -0.5
                score = walk.score + gain - 0.1 * (not kind[0])
                # A guess that could not enter the beam is not even looked up.
                if named or not (walk.guessed or (len(longer) == BEAM and score <= longer[-1].score)):
                    steps = _steps(graph.edges(walk.at, kind, FAN_OUT + 1), walk, named, score)
                    ended += steps if named else []
                    longer = sorted([*longer, *steps], key=lambda each: -each.score)[:BEAM]
        walks = longer
    best = max((walk.score for walk in ended), default=0)
    return [walk.chain for walk in ended if walk.score > best - 0.05]


def _steps(edges: list[Edge], walk: _Walk, named: Counter[str], score: float) -> list[_Walk]:
    visited = {walk.at, *(edge.near for edge in walk.chain)}
    state = (walk.unused - named, score, walk.guessed or not named)
    return [_Walk((*walk.chain, edge), edge.far, *state) for edge in edges if edge.far not in visited]


def between(graph: Reader, first: int, last: int) -> tuple[list[Chain], bool]:
    """The shortest paths, searched from both ends, and whether the search was complete."""
    reached: list[dict[int, Chain]] = [{first: ()}, {last: ()}]
    fronts, budget, complete = [[first], [last]], MOST_EDGES_SEARCHED, True
    for _ in range(LONGEST_PATH):
        side = int(
            len(fronts[1]) < len(fronts[0])
            or (len(fronts[1]) == len(fronts[0]) and len(reached[1]) < len(reached[0]))
        )
        own, other, paths, front = reached[side], reached[1 - side], [], []
        share = max(budget // 2 // max(len(fronts[side]), 1), 1)
        for entity in fronts[side]:
            edges = graph.edges(entity, None, share + 1) if budget > 0 else []
            complete &= len(edges) <= share and budget > 0
            budget -= len(edges) + 2
            for edge in edges:
                if edge.far in other:
                    path = (*own[entity], edge, *_reversed(other[edge.far]))
                    paths.append(_reversed(path) if side else path)
                elif edge.far not in own:
                    own[edge.far] = (*own[entity], edge)
                    front.append(edge.far)
        if paths or not front:
            return paths, complete
        fronts[side] = front
    return [], False


def _reversed(chain: Chain) -> Chain:
    return tuple(Edge(e.far, not e.forward, e.relation, e.near, e.note) for e in reversed(chain))
