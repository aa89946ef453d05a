"""Serves ComfyUI with ToolLoop and opens the starter workflow. It sets up all that it needs."""

import argparse
import contextlib
import signal
import subprocess
import sys
import webbrowser
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from scripts.comfyui import comfyui, has_gpu, inside
from scripts.own_comfyui import own_comfyui
from scripts.processes import free_port
from scripts.provision import HOME, PACK, private_comfyui, say

STARTER = "/?template=starter-loop&source=ToolLoop"
ONCE = "import sys; sys.path.insert(0, sys.argv[1]); from scripts.once import main; main(*sys.argv[2:])"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comfyui", type=Path, metavar="DIR", help="use your own ComfyUI, unchanged")
    parser.add_argument("--once", metavar="QUESTION", help="run the starter graph, print its steps, and stop")
    parser.add_argument("--port", type=int, default=8188, help="default: 8188, or a free one if it is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    asked = parser.parse_args()
    if asked.comfyui:
        python, arguments = own_comfyui(asked.comfyui.expanduser().resolve())
    else:
        python, source = private_comfyui()
        arguments = [source / "main.py", *inside(HOME / "data")]
    say("Starting ComfyUI")
    command = [python, *arguments, *([] if has_gpu(python) else ["--cpu"])]
    if asked.once is not None:
        with comfyui(command, log=HOME / "once.log") as (url, _):
            return subprocess.call([python, "-c", ONCE, PACK, url, asked.once])
    with comfyui(command, port=free_port(asked.port)) as (url, process):
        say(f"Open {url}{STARTER} and press Run. Ctrl+C stops the server.")
        if not asked.no_browser:
            webbrowser.open(url + STARTER)
        return process.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that ComfyUI is stopped with us.
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(main())
