"""Writes a caption file beside each image of a folder."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .agent import think
from .chat import Chat, Message
from .errors import NoValidReply, ToolLoopError
from .events import watching
from .files import write_whole
from .images import Picture
from .models.base import Model
from .options import Options
from .tasks import in_thread, together

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"}
MOST_FAILURES_IN_A_ROW = 5


@dataclass
class Report:
    written: int = 0
    kept: int = 0
    problems: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        summary = f"{self.written} written, {self.kept} kept, {len(self.problems)} failed."
        return "\n".join([summary, *(f"{name}: {why}" for name, why in sorted(self.problems.items()))])


async def caption_folder(
    folder: Path,
    model: Model,
    prompt: str,
    options: Options = Options(),
    *,
    prefix: str = "",
    overwrite: bool = False,
    on_progress: Callable[[int, int, str], None] = lambda done, total, latest: None,
) -> Report:
    """Each caption is saved as soon as it is made, so a stopped run goes on where it stopped."""
    targets = _caption_files(folder)
    journal = _Journal(folder, repr((model.name, prompt, prefix)) if overwrite else None)
    todo = [
        image
        for image, target in targets.items()
        if not (target.is_file() and target.stat().st_size) or (overwrite and image.name not in journal.done)
    ]
    report, waiting, failures = Report(kept=len(targets) - len(todo)), iter(todo), 0

    async def work() -> None:
        nonlocal failures
        for image in waiting:
            try:
                caption = await _caption(image, model, prompt, options)
            except _BadImage as problem:
                caption = report.problems[image.name] = str(problem)
            except NoValidReply as problem:
                caption = report.problems[image.name] = str(problem)
                if (failures := failures + 1) >= MOST_FAILURES_IN_A_ROW:
                    raise
            else:
                write_whole(targets[image], _joined(prefix, caption))
                journal.add(image.name)
                report.written, failures = report.written + 1, 0
            on_progress(
                report.kept + report.written + len(report.problems), len(targets), f"{image.name}: {caption}"
            )

    with watching(None):
        await together(work() for _ in range(model.parallel))
    journal.close()
    return report


class _BadImage(Exception):
    pass


class _Journal:
    """While overwriting, a caption file does not show that its image is done. This list does."""

    def __init__(self, folder: Path, job: str | None) -> None:
        self._file = folder / ".toolloop-captions" if job else None
        self.done: set[str] = set()
        if self._file:
            heading = f"ToolLoop captions 1 {job!a}"
            lines = self._file.read_text("utf-8", "replace").split("\n") if self._file.is_file() else []
            self.done = set(lines[1:]) if lines[:1] == [heading] else set()
            write_whole(self._file, "".join(f"{line}\n" for line in (heading, *self.done) if line))

    def add(self, name: str) -> None:
        if self._file:
            with self._file.open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{name}\n")

    def close(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)


def _caption_files(folder: Path) -> dict[Path, Path]:
    """cat.png gets cat.txt. Beside a cat.jpg it gets cat.png.txt, so that neither takes the other's."""
    if not folder.is_dir():
        raise ToolLoopError(f"There is no folder {folder}. Check its name.")
    images = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()
    )
    if not images:
        raise ToolLoopError(
            f"{folder} holds no images. Name the folder that they are in: subfolders are not read."
        )
    claims = Counter(name.casefold() for image in images for name in (image.stem, image.name))
    return {
        image: image.with_name(f"{image.name if claims[image.stem.casefold()] > 1 else image.stem}.txt")
        for image in images
    }


async def _caption(image: Path, model: Model, prompt: str, options: Options) -> str:
    picture = await in_thread(lambda: _read(image))
    chat = await think(Chat((Message(prompt, (picture,)),)), model, (), options)
    return " ".join((chat.answer or "").split())  # Trainers take each line for a caption of its own.


def _read(path: Path) -> Picture:
    from PIL import Image, ImageOps

    if path.resolve().parent != path.parent.resolve():
        raise _BadImage("It is a link to a file outside the folder.")
    try:
        with Image.open(path) as image:
            picture = Picture(ImageOps.exif_transpose(image))
            picture.jpeg_base64  # noqa: B018  Encoded here, off the event loop.
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise _BadImage(f"It cannot be read as an image ({type(error).__name__}).") from None
    return picture


def _joined(prefix: str, caption: str) -> str:
    return f"{prefix} {caption}" if prefix[-1:].isascii() and prefix[-1:].strip() else prefix + caption
