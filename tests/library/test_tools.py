import subprocess
import sys
from datetime import datetime, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts.provision import PACK
from scripts.scripted import Fail
from toolloop import ToolError, ToolLoopError, mock_tools, time_tool, weather_tool
from toolloop.templates import Template
from toolloop.tools.calculator import calculate

from .using import used


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1,234 × 2", "2468"),
        ("2^10", "1024"),
        ("0.1 + 0.2", "0.3"),
        ("（３＋４）÷２", "3.5"),
        ("5²", "25"),
        ("17% of 200", "34"),
        ("max(1,200)", "200"),
        ("sqrt(16) =", "4"),
    ],
)
def test_calculates(expression, expected):
    assert calculate(expression) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "9**9**9",
        "factorial(10**9)",
        "'a' * 9",
        "__import__('os')",
        "(1).real",
        "(-1)**.5",
        "1/0",
        "(" * 999,
        "",
    ],
)
def test_the_calculator_refuses(expression):
    with pytest.raises(ToolError):
        calculate(expression)


@given(st.text("0123456789+-*/%^()., e", max_size=16))
def test_any_expression_gives_a_number_or_a_tool_error(expression):
    try:
        result = calculate(expression)
    except ToolError as error:
        assert str(error).endswith(".")
    else:
        assert result[-1].isdigit()


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "shanghai", "北京", "UTC+8"])
async def test_tells_the_time(zone):
    clock = time_tool(lambda: datetime(2026, 3, 14, 20, 5, tzinfo=timezone.utc))
    said = await used(clock, {"timezone": zone})
    assert all(part in said for part in ("04:05", "Sunday", "2026-03-15"))


async def test_an_unknown_time_zone():
    with pytest.raises(ToolError, match="IANA"):
        await used(time_tool(), {"timezone": "../../etc/passwd"})


async def test_weather(server):
    paris = {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "country": "France"}
    server.pages["/find"] = {
        "results": [paris, paris | {"admin1": "Texas", "country": "US", "latitude": 33.7}]
    }
    server.pages["/forecast"] = {
        "current": {
            "temperature_2m": 9.5,
            "relative_humidity_2m": 70,
            "weather_code": 3,
            "wind_speed_10m": 4,
        },
        "daily": {
            "time": ["2026-03-14"],
            "weather_code": [63],
            "temperature_2m_min": [4],
            "temperature_2m_max": [11],
            "precipitation_probability_max": [80],
        },
    }
    weather = weather_tool(f"{server.url}/find", f"{server.url}/forecast")
    report = await used(weather, {"city": "Paris, Texas"})
    assert "Paris, Texas, US: now 9.5 °C, overcast" in report
    assert "2026-03-14: rain, 4 to 11 °C, 80% chance" in report
    assert server.seen[-1].query["latitude"] == "33.7"
    for page, cause in [
        ({}, "No place"),
        (Fail(400, {"reason": "Busy"}), "Busy"),
        (Fail(502, "<p>"), "not answer"),
    ]:
        server.pages["/find"] = page
        with pytest.raises(ToolError, match=cause):
            await used(weather, {"city": "Paris"})


async def test_mock_tools_answer_from_their_arguments():
    first, second = mock_tools(
        '[{"name": "a"}, {"type": "function", "function": {"name": "b"}}]', "{{ tool }}{{ x }}"
    )
    assert [await used(first, {"x": "{{ 1 }}"}), await used(second, {})] == ["a{{ 1 }}", "b"]


@pytest.mark.parametrize(
    "source",
    ["{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "{{ 'a' * 10**12 }}"],
)
def test_a_template_cannot_hang_or_fill_memory(source):
    with pytest.raises(ToolLoopError):
        Template(source).render({})


def test_the_library_imports_neither_comfyui_nor_anything_heavy():
    code = "import sys, toolloop; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACK, text=True).split()
    assert not {"torch", "transformers", "numpy", "PIL", "llguidance", "nodes"} & set(loaded)
    for file in (PACK / "toolloop").rglob("*.py"):
        imported = [
            line.split()[1] for line in file.read_text("utf-8").splitlines() if " import " in f" {line}"
        ]
        assert not any(name.startswith(("comfy", "folder_paths", "server", "execution")) for name in imported)
