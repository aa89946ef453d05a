"""Cuts text into passages: at headings, else paragraphs, lines, sentences, words or characters."""

import re
from collections.abc import Iterable, Iterator

PASSAGE_BYTES = 700
"""In UTF-8, so that a Chinese passage says about as much as an English one."""
_SEAMS = [
    re.compile(seam) for seam in (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[。！？；])|(?<=[.!?] )", r"(?<= )", "")
]


def passages_of(text: str) -> Iterator[str]:
    """Each passage of a section repeats its heading."""
    for section in re.split(r"^(?=#{1,6} )", text, flags=re.MULTILINE):
        heading = found[0] if (found := re.match(r"#{1,6} [^\n]{1,60}\n", section)) else ""
        passages = [
            each.strip() for each in packed(_pieces(section.removeprefix(heading), 0)) if each.strip()
        ]
        yield from (heading + each for each in passages) if passages else filter(None, [heading.strip()])


def packed(pieces: Iterable[str], reserved: int = 0) -> list[str]:
    groups: list[list[str]] = []
    size = PASSAGE_BYTES
    for piece in pieces:
        length = len(piece.encode("utf-8", "replace"))
        if not groups or size + length > PASSAGE_BYTES - reserved:
            groups.append([])
            size = 0
        groups[-1].append(piece)
        size += length
    return ["".join(group) for group in groups]


def _pieces(text: str, level: int) -> Iterator[str]:
    for part in _SEAMS[level].split(text):
        if len(part.encode("utf-8", "replace")) <= PASSAGE_BYTES:
            yield part
        else:
            yield from packed(_pieces(part, level + 1))
