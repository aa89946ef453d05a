"""Runs the benchmarks. It sets up all that they need. Run nothing else meanwhile.

With no name, all of them run. Arguments after a name go to that benchmark.
"""

import subprocess
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from scripts.provision import PACK, development_python, say

BENCHMARKS = ("canvas", "page", "library", "reader", "knowledge", "reuse", "paper", "calling")


def main(arguments: list[str]) -> int:
    if arguments and arguments[0] not in BENCHMARKS:
        raise SystemExit(f"{__doc__}\nThe names: {', '.join(BENCHMARKS)}.")
    python, failed = development_python(), False
    for name in arguments[:1] or BENCHMARKS:
        say(name)
        failed |= bool(subprocess.call([python, "-m", f"benchmarks.{name}", *arguments[1:]], cwd=PACK))
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
