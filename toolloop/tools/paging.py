"""Long text, a part at a time."""

from ..errors import ToolError

PART_LENGTH = 6000
PART = {"type": "integer", "minimum": 1, "description": "Which part of a long text. Leave it out at first."}


def part_of(text: str, number: int) -> str:
    parts = max(1, -(-len(text) // PART_LENGTH))
    if number > parts:
        raise ToolError(f"There is no part {number}. The last is {parts}.")
    more = f" Ask for part {number + 1} to read on." if number < parts else ""
    note = f"\n[Part {number} of {parts}.{more}]" if parts > 1 else ""
    return text[(number - 1) * PART_LENGTH : number * PART_LENGTH] + note
