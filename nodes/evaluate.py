"""Evaluate."""

import itertools
import re
from dataclasses import replace
from typing import Any

from comfy_api.latest import io

from ..toolloop import Model, Sampling, Tool, ToolLoopError
from ..toolloop.evaluation import report
from ..toolloop.evaluation.cases import cases_in
from ..toolloop.evaluation.running import MODES, Setting, run_trials
from ..toolloop.files import read_text, write_whole
from .agent import TOOLS, wired_tools
from .host import folders
from .host.node import Here, Node
from .host.tensors import tensors
from .knowledge import files_fingerprint
from .sockets import ModelSocket
from .widgets import MAX_TOKENS, SEED, TEMPERATURE, integer, line, sampling_of, text

LARGEST_FILE = 20_000_000
_EXAMPLE = """question | tool | arguments | answer
What is 8347 times 219? | calculator | | 1827993
What is the capital of Italy? | none | | Rome"""


class Evaluate(Node):
    """Runs test cases across models, personas and calling modes, and scores them. Stopped, it goes on."""

    title = "Evaluate"
    inputs = [
        io.Autogrow.Input(
            "models",
            io.Autogrow.TemplatePrefix(ModelSocket.Input("model", tooltip="A model to try."), "model", 1, 16),
            tooltip="The models to compare.",
        ),
        text(
            "cases",
            "A table or JSON lines: question, tool, arguments, answer. An empty cell is not scored.",
            _EXAMPLE,
        ),
        line("file", "A CSV or JSONL file of cases, used in place of those above. Empty: none."),
        text("systems", "The personas to compare, with a line of --- between them."),
        line(
            "modes",
            "The calling modes to compare, with commas between them: auto, enable, disable, code.",
            "auto",
        ),
        integer("repeats", "How often each case is run, each time with another seed.", 1, 1, 100),
        integer("max_steps", "The most steps for one case.", 5, 1, 100, advanced=True),
        TEMPERATURE,
        MAX_TOKENS,
        SEED,
        TOOLS,
    ]
    outputs = [
        io.String.Output("table", tooltip="The scores, tokens and seconds of each setting, in Markdown."),
        io.Image.Output("chart", tooltip="The scores as bars."),
        io.String.Output("csv", tooltip="Every trial. It is also saved in ComfyUI's output folder."),
    ]
    flags = {"is_output_node": True, "search_aliases": ["benchmark", "compare", "experiment"]}

    @classmethod
    def fingerprint_inputs(cls, file: str | None = "", **_: Any) -> str:
        return "" if file == "" else files_fingerprint(file)

    @staticmethod
    async def run(
        here: Here,
        /,
        models: dict[str, Model],
        cases: str,
        file: str,
        systems: str,
        modes: str,
        repeats: int,
        max_steps: int,
        tools: dict[str, tuple[Tool, ...]] | None = None,
        **widgets: Any,
    ) -> tuple[Any, ...]:
        offered = wired_tools(tools)
        source = read_text(folders.readable_path(file), LARGEST_FILE) if file.strip() else cases
        listed = cases_in(source, file.strip() or "cases", [tool.name for tool in offered])
        settings = _settings(list(models.values()), systems, modes, sampling_of(widgets))
        trials = await run_trials(
            settings,
            listed,
            offered,
            folders.private(),
            repeats=repeats,
            max_steps=max_steps,
            on_progress=here.progress(),
        )
        names = (folders.output() / f"ToolLoop_evaluation_{number:05}.csv" for number in itertools.count(1))
        sheet = report.spreadsheet(trials)
        folders.output().mkdir(parents=True, exist_ok=True)
        write_whole(
            next(name for name in names if not name.exists()), f"\ufeff{sheet}"
        )  # Excel needs the mark.
        return report.table(trials), tensors([report.chart(trials)])[0], sheet


def _settings(models: list[Model], systems: str, modes: str, sampling: Sampling) -> list[Setting]:
    chosen = list(dict.fromkeys(re.findall(r"\w+", modes.casefold()))) or ["auto"]
    if unknown := [mode for mode in chosen if mode not in MODES]:
        raise ToolLoopError(f"There is no mode '{unknown[0]}'. Choose from {', '.join(MODES)}.")
    personas, settings = re.split(r"^\s*---+\s*$", systems, flags=re.MULTILINE), []
    for (place, model), (number, system), mode in itertools.product(
        enumerate(models, 1), enumerate(personas, 1), chosen
    ):
        is_twin = sum(other.name == model.name for other in models) > 1
        label = f"{model.name}{f' ({place})' * is_twin}{f', persona {number}' * (len(personas) > 1)}, {mode}"
        settings.append(Setting(label, model, system.strip(), replace(MODES[mode], sampling=sampling)))
    return settings


NODES = [Evaluate]
