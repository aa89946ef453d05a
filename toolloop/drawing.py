"""Pictures of a knowledge graph and of scores."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence
from typing import Any

from .images import Picture
from .tools.tool import Fact

MOST_FACTS = 40
PAPER, INK, LINE = "#ffffff", "#1c2430", "#8894a4"
COLOURS = ("#3f789e", "#5a9a68", "#c98a2b", "#8a6bb0")
# With Chinese glyphs: on Windows, macOS and Linux.
FONTS = ("msyh.ttc", "Hiragino Sans GB.ttc", "NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "DejaVuSans.ttf")


@functools.cache
def _font(size: int) -> Any:
    from PIL import ImageFont

    for name in FONTS:
        with contextlib.suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def _canvas(width: int, height: int) -> tuple[Picture, Any]:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (width, height), PAPER)
    return Picture(image), ImageDraw.Draw(image)


def _short(text: str, length: int = 28) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def graph_picture(facts: Sequence[Fact]) -> Picture:
    import networkx

    labels: dict[tuple[str, str], list[str]] = {}
    for first, relation, last in list(dict.fromkeys(facts))[:MOST_FACTS]:
        labels.setdefault((first, last), []).append(relation)
    network = networkx.Graph(list(labels))
    layout = networkx.kamada_kawai_layout if networkx.is_connected(network) else networkx.circular_layout
    spots = {name: complex(*spot) for name, spot in layout(network).items()}
    # The nearest two stand one step apart. Names are wide, so a step across is longer than one down.
    nearest = min((abs(a - b) for a, b in itertools.combinations(spots.values(), 2)), default=1)
    scale = min(1 / max(nearest, 1e-6), 6)
    left, top = min(spot.real for spot in spots.values()), min(spot.imag for spot in spots.values())
    places = {
        name: complex(180 + (spot.real - left) * scale * 340, 70 + (spot.imag - top) * scale * 150)
        for name, spot in spots.items()
    }
    right, bottom = max(p.real for p in places.values()), max(p.imag for p in places.values())
    picture, pen = _canvas(int(right) + 180, int(bottom) + 70)
    boxes = {name: pen.textlength(_short(name), _font(20)) / 2 + 14 for name in places}
    for (first, last), relations in labels.items():
        start, end = places[first], places[last]
        way = (end - start) / abs(end - start) if first != last else 1j
        tip = end - way * min(boxes[last] / max(abs(way.real), 1e-6), 22 / max(abs(way.imag), 1e-6))
        pen.line(_points(start, tip), LINE, 2)
        pen.polygon(_points(tip, *(tip - 16 * way * math.e ** (turn * 1j) for turn in (-0.4, 0.4))), LINE)
        [middle] = _points(
            start + (end - start) * (0.65 if (last, first) in labels else 0.5) - 40j * (first == last)
        )
        pen.text(
            middle, _short(", ".join(relations)), INK, _font(17), "mm", stroke_width=4, stroke_fill=PAPER
        )
    for name, place in places.items():
        corner = complex(boxes[name], 20)
        pen.rounded_rectangle(_points(place - corner, place + corner), 10, COLOURS[0])
        pen.text(_points(place)[0], _short(name), PAPER, _font(20), "mm")
    return picture


def _points(*places: complex) -> list[tuple[float, float]]:
    return [(place.real, place.imag) for place in places]


def bar_chart(groups: dict[str, dict[str, float]]) -> Picture:
    """For each group, a bar for each of its shares from 0 to 1."""
    row, left, length = 28, 190, 620
    picture, pen = _canvas(900, 30 + sum(row * (len(bars) + 2) for bars in groups.values()))
    y = 30
    for title, bars in groups.items():
        pen.text((24, y), _short(title, 80), INK, _font(19), "lm")
        for index, (name, share) in enumerate(bars.items()):
            y += row
            pen.text((left - 12, y), name, INK, _font(16), "rm")
            pen.rectangle((left, y - 10, left + length, y + 10), "#eef1f5")
            if share:
                pen.rectangle((left, y - 10, left + length * share, y + 10), COLOURS[index % len(COLOURS)])
            pen.text((left + length + 12, y), f"{share:.0%}", INK, _font(16), "lm")
        y += 2 * row
    return picture
