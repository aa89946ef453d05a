"""Tables as people save and type them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from .errors import ToolLoopError

SEPARATORS = "\t;,|，"
SAMPLE_LENGTH = 20_000


def rows_of(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its line number and without empty cells at its end."""
    text = re.sub(r"\Asep=.\n", "\n", text)  # Excel's own hint.
    try:
        separator = max(SEPARATORS, key=lambda each: _evenness(text[:SAMPLE_LENGTH], each))
        yield from _split(text, separator)
    except csv.Error as error:
        raise ToolLoopError(
            f"{name} cannot be read as a table: {error}. Look for an unclosed quote."
        ) from None


def _split(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _evenness(sample: str, separator: str) -> tuple[int, int]:
    """The right separator cuts the most rows into the same number of cells."""
    widths = Counter(len(cells) for _, cells in _split(sample, separator))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
