"""Runs a loopback server for the length of a `with` block. Standard library only."""

import contextlib
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

START_TIMEOUT_SECONDS = 300

# A system proxy must not get between us and our own servers.
open_directly = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def answers(url: str) -> bool:
    try:
        with open_directly(url, timeout=5):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def serving(
    command: Sequence[str | Path],
    ready_url: str,
    log: Path | None,
    environment: Mapping[str, str] | None = None,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts `command` and waits until `ready_url` answers. With no `log`, it prints as usual."""
    with contextlib.ExitStack() as stack:
        output = stack.enter_context(log.open("wb")) if log else None
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env={**os.environ, **(environment or {})}
        )
        stack.callback(_stop, process)
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not answers(ready_url):
            if process.poll() is not None or time.monotonic() > deadline:
                said = log.read_text("utf-8", "replace")[-3000:] if log else "See above."
                raise SystemExit(f"[toolloop] The server for {ready_url} did not start.\n{said}")
            time.sleep(0.2)
        yield process


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
