"""Cases and scoring from the Berkeley Function Calling Leaderboard (Apache 2.0).

Its authors wrote and labelled the cases. Both they and the checker are read from its wheel.
"""

import functools
import importlib
import json
import random
import sys
import types
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.provision import download

CATEGORIES = ("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance")
WHEEL = (
    "bfcl_eval-2026.3.23-py3-none-any.whl",
    "3bb6dfa5f0c68ad403c9ec50b00db2bb3b4cc9b38ab1ff33f48fe30d853d3a0a",
)
JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass(frozen=True)
class Case:
    id: str
    category: str
    question: str
    functions: list[dict[str, Any]]
    expected: list[dict[str, Any]] | None

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return [_with_json_types(function) for function in self.functions]

    def is_right(self, calls: list[dict[str, Any]]) -> bool:
        if self.expected is None:
            return not calls
        check, python = _checker()
        made = [{call["name"]: call["arguments"]} for call in calls]
        return bool(check(self.functions, made, self.expected, python, self.category, "")["valid"])


def cases(sample: str, count: int) -> list[Case]:
    """`count` seeded cases of each category. The `tune` and `report` samples share none."""
    columns = []
    for category in CATEGORIES:
        answers = {} if category == "irrelevance" else _rows(f"possible_answer/BFCL_v4_{category}")
        rows = list(_rows(f"BFCL_v4_{category}").values())
        random.Random(2407).shuffle(rows)
        columns.append(
            [
                Case(
                    row["id"],
                    category,
                    row["question"][0][-1]["content"],
                    row["function"],
                    answers.get(row["id"], {}).get("ground_truth"),
                )
                for row in rows[("tune", "report").index(sample) :: 2][:count]
            ]
        )
    return [case for row in zip(*columns, strict=False) for case in row]


def _wheel() -> Path:
    return download(Path(sys.executable), "bfcl-eval", *WHEEL)


def _rows(name: str) -> dict[str, Any]:
    with zipfile.ZipFile(_wheel()) as wheel:
        lines = wheel.read(f"bfcl_eval/data/{name}.json").splitlines()
    return {row["id"]: row for row in map(json.loads, lines)}


def _with_json_types(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {
        key: JSON_TYPES.get(value, value)
        if key == "type" and isinstance(value, str)
        else _with_json_types(value)
        for key, value in schema.items()
    }


@functools.cache
def _checker() -> tuple[Any, Any]:
    # The real table imports every vendor's SDK. The checker only asks it whether to rename dots.
    table: Any = types.ModuleType("bfcl_eval.constants.model_config")
    table.MODEL_CONFIG_MAPPING = defaultdict(lambda: types.SimpleNamespace(underscore_to_dot=False))
    sys.modules[table.__name__] = table
    sys.path.append(str(_wheel()))
    checker = importlib.import_module("bfcl_eval.eval_checker.ast_eval.ast_checker")
    return checker.ast_checker, checker.Language.PYTHON
