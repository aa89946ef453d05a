"""Text templates that a stranger's workflow cannot turn into a hang or a memory bomb."""

import re
from collections.abc import Mapping
from typing import Any

import minijinja

from .errors import ToolLoopError

FUEL = 1_000_000

# Braces that open no Jinja construct are text: {{"a": 1}} in pasted JSON, the colour in {#fff}.
_LITERAL_OPENER = re.compile(
    r"""(\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\})"""
    r"""|\{(?=\{\s*"[^"\n]{0,200}"\s*:|\#[^\s-]|\{\{)""",
    re.DOTALL,
)


class Template:
    def __init__(self, source: str) -> None:
        self._environment = minijinja.Environment(
            fuel=FUEL, undefined_behavior="strict", keep_trailing_newline=True
        )
        source = _LITERAL_OPENER.sub(lambda found: found[1] or "{{ '{' }}", source)
        try:
            self._environment.add_template("template", source)
            names = self._environment.undeclared_variables_in_template("template")
        except minijinja.TemplateError as error:
            raise _explained(error) from None
        built_in = set(self._environment.globals)
        used = (name for name in re.findall(r"\w+", source) if name in names)
        self.variables = [
            name
            for name in dict.fromkeys(used)
            if name not in built_in or not re.search(rf"\b{name}\s*\(", source)
        ]

    def render(self, values: Mapping[str, Any]) -> str:
        if missing := [name for name in self.variables if name not in values]:
            raise ToolLoopError(
                f"The template uses {{{{ {missing[0]} }}}}, which has no value. "
                f"Connect something to '{missing[0]}', or take it out of the template."
            )
        plain = {name: _plain(name, values[name]) for name in self.variables}
        try:
            return self._environment.render_template("template", **plain)
        except minijinja.TemplateError as error:
            raise _explained(error) from None


def _plain(name: str, value: Any) -> Any:
    """A template could call the methods of any other object."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(name, item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(name, item) for key, item in value.items()}
    raise ToolLoopError(
        f"'{name}' is a {type(value).__name__}, which a template cannot show. "
        "Connect text, a number or a boolean."
    )


def _explained(error: minijinja.TemplateError) -> ToolLoopError:
    if error.kind == "OutOfFuel":
        return ToolLoopError("The template does too much work. Shorten its loops or its inputs.")
    return ToolLoopError(
        f"The template has a mistake on line {error.line}: {error.detail or error.message}. Write a "
        "variable as {{ name }}, and put other double braces between {% raw %} and {% endraw %}."
    )
