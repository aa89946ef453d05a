"""calculator: arithmetic read from a syntax tree, never executed."""

import ast
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from ..errors import ToolError
from .tool import Tool, text_parameters

MAX_LENGTH = 2000
MAX_DIGITS = 1000
_TOO_LARGE = f"The result would have over {MAX_DIGITS} digits. Use smaller numbers."


def calculator_tool() -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        return calculate(arguments["expression"])

    parameters = text_parameters(expression="Numbers with + - * / ** ( ) or functions like sqrt.")
    return Tool("calculator", "Calculate the value of an arithmetic expression.", parameters, run)


def calculate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is over {MAX_LENGTH} characters. Work in smaller steps.")
    try:
        value = _evaluate(ast.parse(_as_python(expression), mode="eval").body)
    except ZeroDivisionError:
        raise ToolError("The expression divides by zero.") from None
    except OverflowError:
        raise ToolError("The result is too large. Use smaller numbers.") from None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise ToolError(f"Cannot calculate {expression}: {cause}. Use numbers and operators.") from None
    # Fifteen digits hide binary noise: 0.1 + 0.2 is 0.3.
    return str(value) if isinstance(value, int) else f"{value + 0.0:.15g}"


def _as_python(expression: str) -> str:
    # Powers come first: normalising would turn 5² into 52.
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"**\g<0>", expression)
    text = unicodedata.normalize("NFKC", re.sub("[¼-¾⅐-⅞]", "?", text)).lower().strip(" \t\n=")
    text = text.translate(str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "π": "pi"}))
    text = re.sub(r"(?<=[\d)\s])x(?=[\d(\s])", "*", text.replace("math.", ""))
    text = re.sub(r"([\d.]+)\s*%\s*(?:of|(?=\*))\s*\*?", r"(\1/100)*", text)
    if not re.search(r"[a-z]\d*\(", text):  # Inside a function, a comma parts arguments.
        text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    return text


def _power(base: float, exponent: float) -> Any:
    if base and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise ToolError(_TOO_LARGE)
    return base**exponent


def _factorial(number: int) -> int:
    if number > MAX_DIGITS:
        raise ToolError(_TOO_LARGE)
    return math.factorial(number)


def _round(number: float, digits: int = 0) -> float:
    return round(number, max(-MAX_DIGITS, min(digits, MAX_DIGITS)))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FROM_MATH = "sqrt exp log log2 log10 sin cos tan asin acos atan floor ceil gcd radians degrees"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    "abs": abs,
    "min": min,
    "max": max,
    "ln": math.log,
    "round": _round,
    "pow": _power,
    "factorial": _factorial,
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "tau": math.tau}


def _evaluate(node: ast.expr) -> int | float:
    value: Any
    match node:
        case ast.Constant():
            value = node.value
        case ast.Name(name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_evaluate(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_evaluate(left), _evaluate(right))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](*map(_evaluate, arguments))
        case _:
            raise ValueError(f"{ast.unparse(node)} is not a number or a known function")
    if not isinstance(value, int | float):
        raise ValueError(f"{ast.unparse(node)} is not a real number")
    if not abs(value) < 10**MAX_DIGITS:
        raise ToolError(_TOO_LARGE)
    return value
