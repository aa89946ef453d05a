import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.provision import PACK
from toolloop import KnowledgeGraph, ToolLoopError, graph_tools
from toolloop.knowledge.triples import triples_in

from .using import asked, observed

FACTS = [("林月", "工作于", "纸鹤出版社"), ("Smith, J.", "knows", "林月"), ("Oslo", "is in", "Norway")]


def table(rows, separator):
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(rows)
    return written.getvalue()


def read(file, data):
    file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return [triple[:3] for triple in triples_in(file)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "top",
    [
        [],
        [("Subject", "Relation", "Object")],
        [("实体", "关系", "实体")],
        [("My graph", "", ""), (), ("head", "type", "tail")],
        [("Title",)],
    ],
)
def test_the_same_facts_however_they_were_saved(tmp_path, encoding, separator, top):
    rows = [*top, FACTS[0], (), ("", "", ""), *FACTS[1:], ()]
    assert read(tmp_path / "a.CSV", table(rows, separator).encode(encoding)) == FACTS


@given(
    st.lists(st.tuples(*[st.from_regex(r'[xy林]([a ,;"|]{0,3}z)?', fullmatch=True)] * 3), min_size=3),
    st.sampled_from(",;\t"),
)
def test_a_table_with_a_header_is_read_as_written(tmp_path_factory, facts, separator):
    file = tmp_path_factory.getbasetemp() / "property.csv"
    assert read(file, table([("subject", "relation", "object"), *facts], separator)) == facts


def test_columns_by_name_and_json_forms(tmp_path):
    assert read(tmp_path / "a.csv", "Source,Target,Type,Weight\na,b,likes,3") == [("a", "likes", "b")]
    assert read(tmp_path / "a.json", json.dumps(FACTS)) == FACTS
    assert read(tmp_path / "a.jsonl", '{"head": "a", "relation": "is", "tail": 1}\n\n["b", "is", "c"]') == [
        ("a", "is", "1"),
        ("b", "is", "c"),
    ]
    party = {
        "entities": [{"name": "Ann", "attributes": {"age": 30}}, {"name": "Bo", "attributes": {}}],
        "relationships": [{"type": "friend", "source": "Ann", "target": "Bo", "attributes": {"since": 2020}}],
    }
    assert read(tmp_path / "a.json", json.dumps(party)) == [("Ann", "age", "30"), ("Ann", "friend", "Bo")]
    assert list(triples_in(tmp_path / "a.json"))[1][3] == "since: 2020"


@pytest.mark.parametrize(
    ("text", "words"),
    [("a,b,c\nd,e\nf,g,h", "Line 2"), ("a,b,c\nd,e,f,g\nh,i,j", "quotes"), ("a,b\nc,d,e\nf,g,h", "title")],
)
def test_an_ambiguous_row_is_named(tmp_path, text, words):
    with pytest.raises(ToolLoopError, match=words):
        read(tmp_path / "a.csv", text)


@pytest.fixture
async def studio(tmp_path):
    return graph_tools(await KnowledgeGraph.open(PACK / "samples" / "studio.csv", tmp_path))


@pytest.mark.parametrize(
    "name", ["mira_voss", "Mira", "Mira Vos", "Nira Voss", "the painter Mira Voss's home"]
)
async def test_an_inexact_name(studio, name):
    assert "Mira Voss works at Lantern Studio." in (await observed(studio, "query_graph", entity=name)).text


async def test_edges_keep_their_direction(studio):
    result = await observed(studio, "query_graph", entity="Odile Brandt")
    assert result.text == "Odile Brandt was born in Ghent.\nMira Voss studied under Odile Brandt."
    assert (await observed(studio, "query_graph", entity="Zebra")).failed


async def test_a_chain_by_its_relations_or_by_the_question(studio):
    chain = (
        "Lin Yue painted Nine Herons. Lin Yue works at Paper Crane Press. "
        "Paper Crane Press is located in Suzhou."
    )
    given = await observed(
        studio, "query_graph", entity="Nine Herons", relations=["painter", "works_at", "location"]
    )
    question = asked("Where is the place located at which the painter of Nine Herons works?")
    guessed = await observed(studio, "query_graph", question, entity="Nine Herons", relations=["painted"])
    assert given.text == guessed.text == f"{chain}\nSo this chain leads from Nine Herons to Suzhou."
    assert len(given.facts) == 3


async def test_paths(studio):
    result = await observed(studio, "find_paths", entity="Ghent", other_entity="Bergen")
    assert [relation for _, relation, _ in result.facts] == [
        "was born in",
        "studied under",
        "works at",
        "is located in",
    ]


async def test_a_hub_is_bounded_and_says_so_and_a_changed_file_is_read_again(tmp_path):
    (file := tmp_path / "a.tsv").write_text(
        "".join(f"Room {n}\tis in\tHotel\n" for n in range(500)) + "X\tis\tY"
    )
    tools = graph_tools(await KnowledgeGraph.open(file, tmp_path))
    text = (await observed(tools, "query_graph", entity="hotel")).text
    assert len(text.splitlines()) == 31 and "has more facts" in text
    assert "Did you mean" in (await observed(tools, "query_graph", entity="Room 777")).text
    assert (await observed(tools, "find_paths", entity="X", other_entity="Hotel")).text.startswith("No path")
    file.write_text("林月\t住在\t苏州")
    tools = graph_tools(await KnowledgeGraph.open(file, tmp_path))
    assert (await observed(tools, "query_graph", entity="林月老师")).text == "林月 住在 苏州."
