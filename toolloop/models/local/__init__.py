"""A model that runs in this process, on transformers. Nothing heavy is imported until it is used."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ...events import Status, report
from ..base import Model, Piece, Request, Traits
from .files import Job, model_folder

if TYPE_CHECKING:
    from .engine import Engine

MODELS_KEPT = 2
"""A writer and a judge can take turns without loading again."""

T = TypeVar("T")

# One thread owns every engine, so requests take turns and nothing moves under a running one.
_worker = ThreadPoolExecutor(1, "toolloop-local-model")
_engines: dict[tuple[str | Path, str], "Engine"] = {}


class LocalModel(Model):
    """`source` is a Hugging Face id, or as a Path, a folder."""

    def __init__(self, source: str | Path, device: str = "cpu") -> None:
        self.name = source.name if isinstance(source, Path) else source
        self._key = (source, device)

    def __repr__(self) -> str:
        return f"<Local model {self.name}>"

    async def traits(self) -> Traits:
        engine = _engines.get(self._key) or await in_worker(self._engine)
        return engine.traits

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        pieces: asyncio.Queue[Piece | None] = asyncio.Queue()
        work = asyncio.ensure_future(
            in_worker(lambda job: self._engine(job).generate(request, job), pieces.put_nowait)
        )
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            work.result()
        finally:
            work.cancel()

    async def memory_to_load(self) -> int:
        return await in_worker(lambda job: self._engine(job).memory_to_load)

    def unload(self) -> None:
        if engine := _engines.get(self._key):
            _worker.submit(engine.leave_device).result()

    def _engine(self, job: Job) -> "Engine":
        engine = _engines.get(self._key)
        if engine is None:
            folder = model_folder(self._key[0], job)
            job.status(f"Loading {self.name}")
            from .engine import Engine

            while len(_engines) >= MODELS_KEPT:
                _engines.pop(next(iter(_engines))).leave_device()
            engine = Engine(folder, self.name, self._key[1])
        _engines.pop(self._key, None)
        _engines[self._key] = engine
        return engine


def forget_local_models() -> None:
    """Frees their RAM too. The next request reads them from disk."""
    if _engines:
        _worker.submit(_engines.clear).result()


async def in_worker(work: Callable[[Job], T], receive: Callable[[Piece], None] | None = None) -> T:
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()

    def deliver(item: Piece | Status) -> None:
        if isinstance(item, Status):
            report(item)
        elif receive:
            receive(item)

    def send(item: Piece | Status) -> None:
        loop.call_soon_threadsafe(deliver, item, context=context)

    job = Job(send, threading.Event())
    try:
        return await loop.run_in_executor(_worker, work, job)
    finally:
        job.abandoned.set()
