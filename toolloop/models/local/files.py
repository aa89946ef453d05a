"""Finds a local model's files, and downloads them with progress."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ToolLoopError
from ...events import Status
from ...tasks import Abandoned
from ..base import Piece

# No pickled weights and no code: a workflow chooses the repository.
MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]
OTHER_COPIES = ["[!1]*/*", "consolidated*"]  # An embedder needs its 1_Pooling folder.


@dataclass(frozen=True)
class Job:
    """The worker thread's line to whoever waits for it."""

    _send: Callable[[Piece | Status], None]
    abandoned: threading.Event

    def check(self) -> None:
        if self.abandoned.is_set():
            raise Abandoned

    def send(self, item: Piece | Status) -> None:
        self.check()
        self._send(item)

    def status(self, text: str) -> None:
        self.send(Status(text))


def model_folder(source: str | Path, job: Job) -> Path:
    folder = source if isinstance(source, Path) else _download(source, job)
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise ToolLoopError(
            f"{source} has no config.json with .safetensors weights. Choose a model in transformers' "
            "format, or serve a GGUF file with Ollama or LM Studio and use API Model."
        )
    return folder


def _download(repository: str, job: Job) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class Progress(tqdm):
        told_at = 0.0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            options |= {"disable": False, "file": nowhere}
            super().__init__(*arguments, **options)

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            job.check()
            if self.unit == "B" and self.total and time.monotonic() > Progress.told_at + 0.5:
                Progress.told_at = time.monotonic()
                job.status(f"Downloading {repository}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    job.status(f"Fetching {repository}")
    try:
        with open(os.devnull, "w", encoding="utf-8") as nowhere:
            return Path(
                snapshot_download(
                    repository,
                    allow_patterns=MODEL_FILES,
                    ignore_patterns=OTHER_COPIES,
                    tqdm_class=Progress,
                )
            )
    except Abandoned:
        raise
    except Exception as error:
        raise ToolLoopError(
            f"Cannot get the model '{repository}' from Hugging Face ({type(error).__name__}). Check its "
            "id and your connection (HF_ENDPOINT names a mirror, HF_TOKEN opens a gated model), "
            "or put its folder under ComfyUI's models/LLM."
        ) from None
