import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolloop import ToolLoopError, answer_schema
from toolloop.schemas import Schema

from .test_reader import json_values


def converted(schema, value):
    checker = Schema(schema, "It")
    result = checker.convert(value)
    return "refused" if checker.problem(result) else result


POINT = {"$ref": "#/$defs/point", "$defs": {"point": {"type": "dict", "properties": {"x": {"type": "int"}}}}}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"type": "integer"}, "3", 3),
        ({"type": "integer"}, 3.0, 3),
        ({"type": "integer"}, 3.5, "refused"),
        ({"type": "integer"}, "007", "refused"),
        ({"type": "integer"}, True, "refused"),
        ({"type": "string"}, 10115, "10115"),
        ({"type": "string"}, 1.10, "refused"),
        ({"type": "boolean"}, "False", False),
        ({"enum": ["Euler", "ddim"]}, "euler", "Euler"),
        ({"type": "array", "items": {"type": "number"}}, '[1, "2.5"]', [1, 2.5]),
        ({"type": "array"}, "red, green", "refused"),
        ({"type": "integer", "nullable": True}, None, None),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "4", 4),
        (POINT, {"x": "1"}, {"x": 1}),
        (POINT, {"x": None}, {}),
        (POINT, {"y": 1}, "refused"),
    ],
)
def test_converts_only_where_nothing_is_lost(schema, value, expected):
    assert json.dumps(converted(schema, value)) == json.dumps(expected)


@given(json_values, st.sampled_from(["string", "integer", "number", "boolean", "array", "object", "null"]))
def test_a_value_that_fits_is_left_alone(value, kind):
    schema = Schema({"type": kind}, "It")
    once = schema.convert(value)
    assert schema.convert(once) == once
    assert schema.problem(value) or once == value


def test_a_remote_ref_is_never_fetched(server):
    with pytest.raises(ToolLoopError, match="leads nowhere"):
        Schema({"$ref": f"{server.url}/schema.json"}, "It").problem(1)
    assert not server.seen


def test_a_field_list_stands_for_a_schema():
    schema = answer_schema(
        "Score: Integer 1-10 (how good, overall)\n\n好：布尔，mood: calm | wild\n- tags: list of text"
    )
    assert schema.document["properties"] == {
        "Score": {"type": "integer", "minimum": 1, "maximum": 10, "description": "how good, overall"},
        "好": {"type": "boolean"},
        "mood": {"type": "string", "enum": ["calm", "wild"]},
        "tags": {"type": "array", "items": {"type": "string"}},
    }


@pytest.mark.parametrize("source", ["a: colour", "a, a", '{"score": 5}', '{"type": ', '{"type": "thing"}'])
def test_an_unusable_output_schema_is_named(source):
    with pytest.raises(ToolLoopError, match="output_schema"):
        answer_schema(source)
