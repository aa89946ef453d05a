"""Making text, and taking it apart."""

from pathlib import Path
from typing import Any

from comfy_api.latest import io

from ..toolloop import ToolLoopError, fields
from ..toolloop.files import read_text, revision
from ..toolloop.templates import Template
from .host import folders
from .host.expansion import SKIP
from .host.http import route
from .host.node import Here, Node
from .widgets import line, text

RESERVED_NAMES = ("template", "cls", "self")
LARGEST_PROMPT_FILE = 1_000_000


@route("template-variables")
async def _template_variables(template: str) -> list[str]:
    return Template(template).variables


class PromptTemplate(Node):
    """Fills in a text. Each {{ name }} in it becomes a socket."""

    title, group = "Prompt Template", "text"
    inputs = [text("template", "Text with {{ name }} where a value goes. Jinja's if and for work too.")]
    outputs = [io.String.Output("text", tooltip="The filled-in text.")]
    flags = {"accept_all_inputs": True}

    @classmethod
    def validate_inputs(cls, template: str | None = None) -> bool | str:
        # Here and not in `run`: with an input called cls, ComfyUI could not even call the node.
        try:
            variables = Template(template or "").variables
        except ToolLoopError:
            return True  # `run` reports it.
        taken = [name for name in variables if name in RESERVED_NAMES]
        return not taken or f"ComfyUI uses the name '{taken[0]}' itself. Give the variable another."

    @staticmethod
    async def run(here: Here, /, template: str, **values: Any) -> tuple[Any, ...]:
        return (Template(template).render(values),)


class LoadPrompt(Node):
    """Reads a persona or any other prompt from a text file in ComfyUI's input/prompts folder."""

    title, group = "Load Prompt", "text"
    inputs = [
        line(
            "name",
            "A file's name, with or without .txt. Included: art-director, captioner, critic, planner, "
            "prompt-writer, translator.",
            "prompt-writer",
        )
    ]
    outputs = [io.String.Output("text", tooltip="The whole file, for an LLM's system.")]
    flags = {"search_aliases": ["persona"]}

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> list[str]:
        return [name + revision(file) for name, file in _prompt_files().items()]

    @staticmethod
    async def run(here: Here, /, name: str) -> tuple[Any, ...]:
        files = _prompt_files()
        file = files.get(name.strip().casefold().removesuffix(".txt").removesuffix(".md"))
        if file is None:
            raise ToolLoopError(
                f"There is no prompt '{name}'. Save it as a .txt file in {folders.prompt_folders()[0]}, "
                f"or choose from: {', '.join(sorted(files))}."
            )
        return (read_text(file, LARGEST_PROMPT_FILE).strip(),)


def _prompt_files() -> dict[str, Path]:
    found = (file for folder in reversed(folders.prompt_folders()) for file in sorted(folder.glob("*")))
    return {file.stem.casefold(): file for file in found if file.suffix.lower() in (".txt", ".md")}


class GetField(Node):
    """Takes one field out of a JSON answer."""

    title, group = "Get Field", "text"
    inputs = [
        io.String.Input("json", force_input=True, tooltip="The answer of an LLM that has an output_schema."),
        line("field", "The field's name. Dots lead into objects and lists: tags.0."),
    ]
    outputs = [
        io.String.Output("text", tooltip="The field as text."),
        io.Int.Output("integer", tooltip="The field as a whole number."),
        io.Float.Output("float", tooltip="The field as a number."),
        io.Boolean.Output("boolean", tooltip="The field as true or false."),
    ]

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> list[int]:
        return _read_outputs(cls.here())

    @staticmethod
    async def run(here: Here, /, json: str, field: str) -> tuple[Any, ...]:
        value = fields.field_of(json, field)
        number = fields.as_number(value)
        forms = (
            fields.as_text(value),
            fields.as_integer(value),
            None if number is None else float(number),
            fields.as_boolean(value),
        )
        for slot in _read_outputs(here):
            if forms[slot] is None:
                raise ToolLoopError(
                    f"'{field}' is {forms[0][:80]}, which is no {GetField.outputs[slot].id}. "
                    "Use another output, or give the field that type in output_schema."
                )
        return tuple(SKIP if form is None else form for form in forms)


def _read_outputs(here: Here) -> list[int]:
    return sorted({slot for _, _, slot in here.graph.readers(here.canvas_id)})


NODES = [PromptTemplate, LoadPrompt, GetField]
