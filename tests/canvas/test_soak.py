import random

import psutil
import pytest

from scripts.scripted import Fail, Say, call

from ..host import running_comfyui

LINES = [
    *["Done."] * 4,
    call("calculator", expression="1+1"),
    call("run_python", code="1/0"),
    Say("Half", ending=None),
    Say(error="Broken"),
    Say(wait=600),
    Fail(429, {"error": "Later"}, {"retry-after-ms": "1"}),
    Fail(401, "No"),
]


@pytest.mark.full
def test_500_runs_with_faults_and_cancels_leave_nothing_behind(tmp_path, server, g):
    chance, loop = random.Random(1), g.loop(tools=[g.add("CalculatorTool"), g.add("PythonTool")])
    # ComfyUI's own history and default cache grow with every run.
    with running_comfyui(tmp_path, "0.30.0", "--cache-classic") as host:
        process, uses = psutil.Process(host.pid), []

        def reply(_):
            line = chance.choice(LINES)
            if getattr(line, "wait", 0):
                host.request("POST", "/interrupt")
            return line

        server.reply = reply
        for number in range(1, 501):
            g.set(loop.llm, seed=number)
            g.set(g.model, provider=chance.choice(["openai-compatible", "ollama", "anthropic", "openai"]))
            assert host.attempt(g).events[-1]["type"].startswith("execution_")
            if number % 100 == 0:
                host.request("POST", "/history", json={"clear": True})
                counts = (process.num_threads(), len(process.net_connections()), len(process.children()))
                uses.append((process.memory_info().rss / 1e6, *counts))
    print(uses)
    for first, last, allowance in zip(uses[0], uses[-1], (30, 2, 2, 1), strict=True):
        assert last <= first + allowance, uses
