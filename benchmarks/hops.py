"""Two- and three-hop questions about a made-up graph. The facts and questions are model-written."""

import asyncio
import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toolloop import KnowledgeGraph, Output, Tool, graph_tools
from toolloop.knowledge.graph_tools import neighbours
from toolloop.tools.tool import text_parameters

NAMES = {
    "person": "Ada Quill, Bram Oster, Cleo Marsh, Dario Fenn, Edda Lorne, Falk Imber, Greta Sool, Hugo Tarn",
    "company": "Brightwell, Corvane, Dunmark, Elmshore, Fairlock, Gildern, Halvex, Ironmere",
    "city": "Aldport, Brenwick, Caldmoor, Dravelle, Esterby, Fornhaven, Glenmarrow, Highcastle",
    "country": "Ostrava Nova, Pellandia, Quorrin, Rusmark, Sevoria, Tulmeria, Ulvania, Verdonia",
    "book": "Amber Tide, Bent Oar, Cold Lamp, Dust Garden, Empty Pier, Far Shore, Grey Salt, Hollow Bell",
}
RELATIONS = {
    "works for": ("person", "company"),
    "was born in": ("person", "city"),
    "has manager": ("person", "person"),
    "was founded by": ("company", "person"),
    "is headquartered in": ("company", "city"),
    "is in country": ("city", "country"),
    "was written by": ("book", "person"),
}
# As people would ask, so not always in the graph's own words.
QUESTIONS = {
    "In which city is the company that {} works for headquartered?": ("works for", "is headquartered in"),
    "Who founded the employer of {}?": ("works for", "was founded by"),
    "In which country was {} born?": ("was born in", "is in country"),
    "Where was the author of {} born?": ("was written by", "was born in"),
    "Which company does the manager of {} work for?": ("has manager", "works for"),
    "Who is the manager of the founder of {}?": ("was founded by", "has manager"),
    "In which country was the founder of {} born?": ("was founded by", "was born in", "is in country"),
    "Who founded the company that the author of {} works for?": (
        "was written by",
        "works for",
        "was founded by",
    ),
    "Which country has the headquarters of the company that {} works for?": (
        "works for",
        "is headquartered in",
        "is in country",
    ),
    "Where was the manager of the writer of {} born?": ("was written by", "has manager", "was born in"),
}


def _facts() -> dict[tuple[str, str], str]:
    chance, facts = random.Random(7), {}
    for relation, (first, last) in RELATIONS.items():
        for name in NAMES[first].split(", "):
            facts[name, relation] = chance.choice([each for each in NAMES[last].split(", ") if each != name])
    return facts


def questions() -> Iterator[tuple[str, list[str]]]:
    """Each with the entities on its way. The last is the answer."""
    facts, chance = _facts(), random.Random(8)
    for question, relations in QUESTIONS.items():
        ways = [[name] for name in NAMES[RELATIONS[relations[0]][0]].split(", ")]
        for way in ways:
            for relation in relations:
                way.append(facts[way[-1], relation])
        for way in chance.sample([way for way in ways if len(set(way)) == len(way)], 2):
            yield question.format(way[0]), way


def tools(folder: Path) -> dict[str, list[Tool]]:
    """The pack's own, and a look-up that gives only an entity's neighbours."""
    with (folder / "hops.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((*key, last) for key, last in _facts().items())
    graph = asyncio.run(KnowledgeGraph.open(folder / "hops.csv", folder))
    own = graph_tools(graph)

    async def look_up(arguments: dict[str, Any]) -> Output:
        with graph.reading() as reader:
            return neighbours(reader, reader.find(arguments["entity"]))

    parameters = text_parameters(entity=own[0].properties["entity"]["description"])
    return {"hops": list(own), "hops-plain": [Tool(own[0].name, own[0].description, parameters, look_up)]}
