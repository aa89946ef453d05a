"""The library's own cost, beside smolagents and pydantic-ai on the same scripted server. All three stream."""

import asyncio
import contextlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import toolloop
from scripts.graphs import Json
from scripts.scripted import Line, Say, ScriptedServer, call, scripted_server
from toolloop import Chat

from .rig import Row, print_table, seconds

STEPS = 40
QUESTION = toolloop.open_turn(Chat(), "Count.")


def add_one(number: int) -> int:
    """Add one to a number.

    Args:
        number: Any whole number.
    """
    return number + 1


def with_toolloop(url: str) -> None:
    model = toolloop.api_model("vllm", "m", url)
    asyncio.run(toolloop.run(QUESTION, model, [toolloop.tool(add_one)], max_steps=STEPS + 1))


def with_smolagents(url: str) -> None:
    import smolagents

    model = smolagents.OpenAIModel("m", api_base=url, api_key="x")
    tools = [smolagents.tool(add_one)]
    smolagents.ToolCallingAgent(tools, model, max_steps=STEPS, stream_outputs=True, verbosity_level=-1).run(
        "Count."
    )


def with_pydantic_ai(url: str) -> None:
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    async def read(_: object, events: Any) -> None:
        async for _ in events:
            pass

    agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="x")), tools=[add_one])
    asyncio.run(agent.run("Count.", event_stream_handler=read))


def milliseconds_a_step(server: ScriptedServer, run: Callable[[str], None]) -> float:
    asked_at: list[float] = []

    def reply(body: Json) -> Line:
        asked_at.append(time.perf_counter())
        if len(asked_at) < STEPS:
            return call("add_one", number=len(asked_at))
        return call("final_answer", answer="Done.") if "final_answer" in str(body["tools"]) else "Done."

    server.reply = reply
    with contextlib.redirect_stdout(None):  # smolagents draws its stream there.
        run(server.url)
    return statistics.median((after - before) * 1000 for before, after in itertools.pairwise(asked_at))


def overhead(server: ScriptedServer) -> Iterator[Row]:
    ours, *peers = (
        milliseconds_a_step(server, run) for run in (with_toolloop, with_smolagents, with_pydantic_ai)
    )
    result = f"{ours:.1f} ms, against {peers[0]:.1f} and {peers[1]:.1f} ({ours / min(peers):.2f}×)"
    yield "A step, against smolagents and pydantic-ai", result, "0.5×"


def side_by_side(server: ScriptedServer) -> Iterator[Row]:
    @toolloop.tool
    def wait() -> None:
        time.sleep(1)

    server.script(Say(calls=[("wait", {})] * 8), "Done.")
    running = toolloop.run(QUESTION, toolloop.api_model("vllm", "m", server.url), [wait])
    yield "Eight calls of 1 s in one reply", f"{seconds(lambda: asyncio.run(running)):.2f} s", "about 1 s"


def sandbox(_: ScriptedServer) -> Iterator[Row]:
    async def costs() -> list[float]:
        tool, moments = toolloop.python_tool(), []
        for _ in range(200):
            await tool.call({"code": "print(sum(range(100)))"}, Chat())
            moments.append(time.perf_counter())
        return [(after - before) * 1000 for before, after in itertools.pairwise(moments)]

    yield "A warm sandbox call", f"{statistics.median(asyncio.run(costs())):.1f} ms", "10 ms"


def main() -> None:
    with scripted_server() as server:
        print_table(row for measure in (overhead, side_by_side, sandbox) for row in measure(server))


if __name__ == "__main__":
    main()
