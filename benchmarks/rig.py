"""What the benchmarks share: a ComfyUI, a scripted model in it, and a table."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.client import Run, run_graph
from scripts.comfyui import comfyui, inside
from scripts.graphs import Graph, Json, Node
from scripts.provision import private_comfyui
from scripts.scripted import ScriptedServer

Row = tuple[str, str, str]
"""What was measured, the result, and its limit."""


@dataclass
class Host:
    url: str
    base: Path
    process: "subprocess.Popen[bytes]"

    def run(self, graph: Graph, on_event: Callable[[Json], None] | None = None) -> Run:
        run = run_graph(self.url, graph.prompt, on_event)
        if failure := run.rejected or (run.error and run.error["exception_message"]):
            raise SystemExit(f"The run failed: {failure}")
        return run


@contextlib.contextmanager
def host() -> Iterator[Host]:
    python, source = private_comfyui()
    with tempfile.TemporaryDirectory() as folder:
        command = [python, source / "main.py", "--cpu", *inside(Path(folder))]
        with comfyui(command, log=Path(folder, "log")) as (url, process):
            yield Host(url, Path(folder), process)


def scripted_model(g: Graph, server: ScriptedServer, parallel: int = 8) -> Node:
    return g.add("ApiModel", provider="openai-compatible", model="m", base_url=server.url, parallel=parallel)


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def print_table(rows: Iterable[Row]) -> None:
    print("| Measure | Result | Limit |\n|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
