"""The cost of start-up, of a step, of Cancel and of a batch, through ComfyUI's HTTP API."""

import compileall
import itertools
import re
import statistics
import threading
import time
from collections.abc import Iterator

import httpx
import psutil
from PIL import Image

from scripts.graphs import Graph, Json
from scripts.provision import PACK
from scripts.scripted import Line, Say, ScriptedServer, call, scripted_server

from .rig import Host, Row, host, print_table, scripted_model, seconds

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def looping(server: ScriptedServer, steps: int, kind: str) -> tuple[Graph, list[float]]:
    """Also returns a list that fills with the time of each request."""
    asked_at: list[float] = []

    def reply(_: Json) -> Line:
        asked_at.append(time.perf_counter())
        return call("calculator", expression=f"{len(asked_at)}+1") if len(asked_at) < steps else "Done."

    server.reply, g = reply, Graph()
    inputs: Json = {
        "model": scripted_model(g, server),
        "prompt": f"{steps}",
        "tools": [g.add("CalculatorTool")],
    }
    if kind == "Agent":
        g.preview(g.add("Agent", max_steps=steps, **inputs))
    else:
        start = g.add("LoopStart", max_steps=steps)
        g.add("LoopEnd", flow=start, chat=g.add("RunTools", chat=g.add("LLM", chat=start[1], **inputs)))
    return g, asked_at


def loop(comfy: Host, server: ScriptedServer) -> Iterator[Row]:
    for kind in ("Canvas loop", "Agent"):
        g, asked_at = looping(server, 1000, kind)
        comfy.run(g)
        costs = [(after - before) * 1000 for before, after in itertools.pairwise(asked_at)]
        early, late, last = (statistics.median(costs[step - 8 : step + 8]) for step in (10, 100, 990))
        result = f"{early:.1f} ms, {late:.1f} ms ({late / early:.1f}×), {last:.1f} ms"
        yield f"{kind}: step 10, 100 and 1,000", result, "step 100 under 15 ms and 2×"


def agents(comfy: Host, server: ScriptedServer) -> Iterator[Row]:
    server.script(Say("Done.", wait=1))
    g = Graph()
    for number in range(4):
        g.preview(g.add("Agent", model=scripted_model(g, server), prompt=f"Agent {number}"))
    yield "Four independent agents of 1 s", f"{seconds(lambda: comfy.run(g)):.2f} s", "about 1 s"


def cancel(comfy: Host, server: ScriptedServer) -> Iterator[Row]:
    server.script(Say(wait=3600))
    pressed: list[float] = []

    def press() -> None:
        pressed.append(time.perf_counter())
        httpx.post(f"{comfy.url}/interrupt", trust_env=False)

    def press_soon(event: Json) -> None:
        if event["data"].get("type") == "asking":
            threading.Timer(1, press).start()

    for what in ("a silent server", "a generating Local Model"):
        g = Graph()
        model = g.add("LocalModel", model=TINY) if "Local" in what else scripted_model(g, server)
        g.preview(g.add("LLM", model=model, prompt="Write a very long story.", temperature=0)[1])
        ending = comfy.run(g, press_soon).events[-1]
        assert ending["type"] == "execution_interrupted"
        yield f"Cancel, {what}", f"{ending['time'] - pressed[-1]:.2f} s", "1 s"


def batch(comfy: Host, server: ScriptedServer) -> Iterator[Row]:
    server.script(Say("A square.", wait=0.5))

    def describe_64(parallel: int) -> float:
        g = Graph()
        images = g.host("EmptyImage", width=64, height=64, batch_size=64, color=0)
        listed = g.host("RebatchImages", images=images, batch_size=1)
        g.preview(g.add("LLM", model=scripted_model(g, server, parallel), prompt="What?", images=listed)[1])
        return seconds(lambda: comfy.run(g))

    alone, together = describe_64(1), describe_64(8)
    result = f"{together:.1f} s against {alone:.1f} s ({alone / together:.1f}×)"
    yield "A list of 64 at 0.5 s each, against one by one", result, "6×"


def captions(comfy: Host, server: ScriptedServer) -> Iterator[Row]:
    server.script("A gradient.")
    process, sample = psutil.Process(comfy.process.pid), comfy.base / "sample.jpg"
    Image.radial_gradient("L").resize((768, 768)).convert("RGB").save(sample)

    def peak_megabytes(count: int) -> float:
        (folder := comfy.base / "input" / str(count)).mkdir()
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(sample.read_bytes())
        g, sizes = Graph(), []
        g.add("CaptionFolder", model=scripted_model(g, server), folder=str(count))
        comfy.run(g, lambda _: sizes.append(process.memory_info().rss))
        assert len(list(folder.glob("*.txt"))) == count
        return float(max(sizes) / 1e6)

    result = f"{peak_megabytes(100):,.0f} MB, {peak_megabytes(1000):,.0f} MB"
    yield "ComfyUI's peak memory while captioning 100 and 1,000 images", result, "flat"


def start_up(comfy: Host, _: ScriptedServer) -> Iterator[Row]:
    [took] = re.findall(r"([\d.]+) seconds: .*ToolLoop", (comfy.base / "log").read_text("utf-8"))
    yield "The pack's share of start-up, as ComfyUI logs it", f"{took} s", "0.3 s"


def main() -> None:
    for folder in ("nodes", "toolloop"):  # As at every start but a user's first.
        compileall.compile_dir(PACK / folder, quiet=1)
    with host() as comfy, scripted_server() as server:
        measures = (start_up, loop, agents, batch, captions, cancel)
        print_table(row for measure in measures for row in measure(comfy, server))


if __name__ == "__main__":
    main()
