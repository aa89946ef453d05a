"""Asks the starter graph one question, and prints each step. Runs in ComfyUI's environment."""

import json

from .client import run_graph
from .examples.basics import starter_loop
from .graphs import Json
from .provision import say


def main(url: str, question: str) -> None:
    graph = starter_loop(question)
    run = run_graph(url, graph.prompt, _print_step)
    if failure := run.rejected or (run.error and run.error["exception_message"]):
        raise SystemExit(f"[toolloop] The run failed. {failure}")
    print("Answer:", *run.shown(graph.titled("Answer")))


def _print_step(event: Json) -> None:
    match event["data"] if event["type"] == "toolloop.live" else None:
        case {"type": "status", "text": text}:
            say(text)
        case {"type": "reply", "calls": calls, "mode": mode}:
            for call in calls:
                print(
                    f"Think ({mode} mode): {call['name']}", json.dumps(call["arguments"], ensure_ascii=False)
                )
        case {"type": "result", "name": name, "text": text}:
            print(f"Act: {name} returned {text}", flush=True)
