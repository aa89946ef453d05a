"""The time to read awkward replies as they stream, at two lengths ten times apart."""

from functools import partial

from toolloop import calculator_tool
from toolloop.calling.live import LiveReply

from .rig import Row, print_table, seconds

REPEATED = ("Plain words. ", '{"name": ', "<tool_call>[", "calculator(", "<think>", "[[", "```json\n", " ")
SHORT = 20_000


def read_in_chunks(text: str) -> None:
    live = LiveReply([calculator_tool()])
    for start in range(0, len(text), 4):
        live.feed(text[start : start + 4])
    live.finish()


def row(piece: str) -> Row:
    texts = (piece * (size // len(piece)) for size in (SHORT, SHORT * 10))
    short, long = (seconds(partial(read_in_chunks, text)) for text in texts)
    return f"{piece!r} over {SHORT * 10:,} characters", f"{long:.2f} s, {long / short:.0f}× a tenth", "10×"


if __name__ == "__main__":
    print_table(map(row, REPEATED))
