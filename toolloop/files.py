"""Text files as people save them."""

import math
import os
import uuid
from pathlib import Path

from .errors import ToolLoopError


def decoded(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp1252"], threshold=math.inf)
    # Valid UTF-8 is never an accident, though a short table can score better as something else.
    found = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if found is None or "\0" in str(found):
        raise ToolLoopError(f"{name} cannot be read as text. Save it as UTF-8.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")


def read_text(file: Path, most_bytes: int) -> str:
    check_size(file, most_bytes)
    return decoded(file.read_bytes(), file.name)


def check_size(file: Path, most_bytes: int) -> None:
    if not file.is_file():
        raise ToolLoopError(f"There is no file {file.name}. Check its name and its folder.")
    if file.stat().st_size > most_bytes:
        raise ToolLoopError(f"{file.name} is over the limit of {most_bytes / 1e6:g} MB. Split or shorten it.")


def write_whole(file: Path, text: str, mode: int = 0o666) -> None:
    """Whole or not at all."""
    partial = file.with_name(f".toolloop-{uuid.uuid4().hex}.part")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as written:
            written.write(text.encode("utf-8", "replace"))
        partial.replace(file)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise ToolLoopError(
            f"Cannot write {file}: {error.strerror}. Check the disk and its permissions."
        ) from None


def is_inside(path: Path, roots: list[Path]) -> bool:
    """By name first, and only then with links followed: on Windows, that would contact a network share."""

    def within(candidate: Path) -> bool:
        return any(candidate.is_relative_to(form) for r in roots for form in (r.absolute(), r.resolve()))

    return within(Path(os.path.abspath(path))) and within(path.resolve())


def revision(file: Path) -> str:
    """Changes when the file does. Fingerprints are saved in PNGs, so it tells nothing of the content."""
    return f"{(stat := file.stat()).st_mtime_ns}-{stat.st_size}" if file.is_file() else ""
