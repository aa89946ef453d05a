"""Serves a ComfyUI with the pack in it."""

import contextlib
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .processes import free_port, serving
from .provision import PACK, can_run


def link_pack(base: Path) -> None:
    link = base / "custom_nodes" / "ToolLoop"
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.resolve() == PACK:
        return
    if os.path.lexists(link):
        (os.rmdir if os.name == "nt" else os.unlink)(link)
    if os.name == "nt":  # A junction needs no administrator rights, unlike a symbolic link.
        subprocess.run(["cmd", "/c", "mklink", "/J", link, PACK], check=True, capture_output=True)
    else:
        link.symlink_to(PACK)


def has_gpu(python: Path) -> bool:
    return can_run(python, "import torch as t; assert any(b.is_available() for b in (t.cuda, t.mps, t.xpu))")


def inside(base: Path) -> list[str | Path]:
    """Flags that keep all that ComfyUI writes under `base`, with the pack among its custom nodes."""
    link_pack(base)
    return ["--base-directory", base, "--database-url", "sqlite:///:memory:", "--disable-api-nodes"]


@contextlib.contextmanager
def comfyui(
    command: Sequence[str | Path],
    *,
    port: int = 0,
    log: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[tuple[str, "subprocess.Popen[bytes]"]]:
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    command = [*command, "--listen", "127.0.0.1", "--port", str(port)]
    with serving(command, f"{url}/system_stats", log, environment) as process:
        yield url, process
