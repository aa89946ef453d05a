"""Right calls, tokens and seconds for each method. Stopped and started again, it goes on."""

import argparse
import asyncio
import contextlib
import itertools
import json
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import toolloop
from scripts import model_servers
from scripts.provision import HOME, say
from toolloop import Model, Tool
from toolloop.chat import Usage
from toolloop.models.base import Piece, Request, Traits
from toolloop.schemas import Json

from . import bfcl, hops, tasks
from .methods import METHODS, Attempt

MODELS = ("smollm2-1.7b", "smollm2-360m")
SUITES = ("bfcl", "tasks", "hops", "hops-plain")
MOST_STEPS = 4
TURN = 20


@dataclass(frozen=True)
class Problem:
    id: str
    category: str
    question: str
    tools: list[Tool]
    steps: int
    is_right: Callable[[Attempt], bool]


def bfcl_problem(case: bfcl.Case) -> Problem:
    tools = list(toolloop.mock_tools(json.dumps(case.definitions), "Done."))
    return Problem(case.id, case.category, case.question, tools, 1, lambda made: case.is_right(made.calls))


def task_problem(task: tasks.Task) -> Problem:
    def is_right(made: Attempt) -> bool:
        return task.is_right(made.answer, len(made.calls))

    return Problem(task.question, task.category, task.question, task.tools, MOST_STEPS, is_right)


def hop_problem(question: str, way: list[str], tools: list[Tool]) -> Problem:
    def is_right(made: Attempt) -> bool:
        """An answer that lists other candidates too does not count."""
        kind = next(names.split(", ") for names in hops.NAMES.values() if way[-1] in names)
        return way[-1] in made.answer and not any(name in made.answer for name in {*kind} - {*way})

    return Problem(question, f"{len(way) - 1} hops", question, tools, MOST_STEPS, is_right)


class Metered(Model):
    """Counts the tokens of every request, whatever it is for."""

    def __init__(self, model: Model) -> None:
        self.name, self._model = model.name, model
        self.requests: list[Usage] = []

    async def traits(self) -> Traits:
        return await self._model.traits()

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        self.requests.append(Usage(1))
        async with contextlib.aclosing(self._model.stream(request)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Usage):
                    self.requests[-1] = piece
                yield piece


async def attempt(method: str, model: Model, problem: Problem) -> Json:
    metered, started = Metered(model), time.perf_counter()
    made = await METHODS[method](metered, problem.question, problem.tools, problem.steps)
    seconds, usage = time.perf_counter() - started, sum(metered.requests, Usage())
    tokens = usage.input_tokens + usage.output_tokens
    return {"right": problem.is_right(made), "tokens": tokens, "seconds": seconds} | asdict(made)


async def measure(model: Model, problems: list[Problem], methods: list[str], log: Path) -> list[str]:
    """Returns a row of the table for each method."""
    rows = map(json.loads, log.read_text("utf-8").splitlines()) if log.exists() else []
    done = {(row["method"], row["id"]): row for row in rows}
    await METHODS["paper"](model, "Say OK.", [], 1)  # Loading is not timed.
    # The methods take turns, so that a slow spell of the machine hits them all. A turn is several
    # problems long, so that each method gains from the attention cache as it would alone.
    for start, method in itertools.product(range(0, len(problems), TURN), methods):
        for number, problem in enumerate(problems[start : start + TURN], start + 1):
            if (method, problem.id) not in done:
                row = {"method": method, "id": problem.id, "category": problem.category}
                done[method, problem.id] = row = row | await attempt(method, model, problem)
                with log.open("a", encoding="utf-8") as file:
                    print(json.dumps(row, ensure_ascii=False), file=file)
                say(f"{log.stem} {method} {number}/{len(problems)}: {'right' if row['right'] else 'wrong'}")
    return [_row(method, [done[method, problem.id] for problem in problems]) for method in methods]


def _row(method: str, results: list[Json]) -> str:
    right = sum(each["right"] for each in results)
    by_category = [
        f"{category} {sum(each['right'] for each in results if each['category'] == category)}"
        for category in dict.fromkeys(each["category"] for each in results)
    ]
    tokens, seconds = (sum(each[cost] for each in results) / max(right, 1) for cost in ("tokens", "seconds"))
    return (
        f"{method} | {right} of {len(results)} | {tokens:,.0f} | {seconds:.1f} | {', '.join(by_category)} |"
    )


@contextlib.contextmanager
def model_on(backend: str, name: str) -> Iterator[Model]:
    if backend == "local":
        yield toolloop.LocalModel(model_servers.OLLAMA_MODELS[name][0])
    else:
        with model_servers.ollama() as server:
            yield toolloop.api_model("ollama", server.model(name), server.url)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES[:2])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["toolloop", "paper", "smolagents"])
    parser.add_argument("--backend", choices=["local", "ollama"], default="local")
    parser.add_argument("--sample", choices=["tune", "report"], default="report")
    parser.add_argument("--cases", type=int, default=20, help="from each BFCL category")
    parser.add_argument("--every", type=int, default=1, help="3 takes every third short task")
    parser.add_argument("--logs", type=Path, default=HOME / "benchmarks", help="empty it to start afresh")
    asked = parser.parse_args()
    asked.logs.mkdir(parents=True, exist_ok=True)
    suites = {
        "bfcl": [bfcl_problem(case) for case in bfcl.cases(asked.sample, asked.cases)],
        "tasks": [task_problem(task) for task in tasks.TASKS[asked.sample][:: asked.every]],
    }
    for suite, tools in hops.tools(asked.logs).items():
        suites[suite] = [hop_problem(question, way, tools) for question, way in hops.questions()]
    table = [
        "| Suite | Model | Method | Right | Tokens per right | Seconds per right | By category |",
        "|---" * 7 + "|",
    ]
    for name in asked.models:
        with model_on(asked.backend, name) as model:
            for suite in asked.suites:
                log = asked.logs / f"{suite}-{asked.sample}-{asked.backend}-{name}.jsonl"
                rows = asyncio.run(measure(model, suites[suite], asked.methods, log))
                table += [f"| {suite} | {name} | {row}" for row in rows]
    print("\n".join(table))


if __name__ == "__main__":
    main()
