"""Runs the linters, the type checker and the tests. It sets up all that they need.

Other arguments go to pytest. --full adds the slow model runs and the oldest supported ComfyUI.
--gpu adds the tests that need an NVIDIA GPU.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parent.parent)

from scripts.provision import HOME, PACK, development_python, run, say

JS_LINTER = "oxlint@1"


def js_linter() -> list[str | Path]:
    if not (npx := shutil.which("npx")):
        raise SystemExit("[toolloop] Install Node.js 26: its npx runs the JavaScript linter.")
    return [npx, "--yes", JS_LINTER, "--deny-warnings", "--deny", "suspicious", "web"]


def install_browser(python: Path) -> None:
    if shutil.which("chromium"):
        return
    say("Installing Chromium")
    if shutil.which("apt-get") and os.geteuid() == 0:
        run("apt-get", "update")
        run("apt-get", "install", "--yes", "--no-install-recommends", "chromium")
    else:
        run(python, "-m", "playwright", "install", "chromium")


def type_checker(python: Path) -> list[str | Path]:
    # mypy needs the pack under a name that Python could import, which a clone's folder may not be.
    package = HOME / "typed" / "pack"
    shutil.rmtree(package, ignore_errors=True)
    for folder in ("nodes", "toolloop"):
        shutil.copytree(PACK / folder, package / folder)
    shutil.copy(PACK / "__init__.py", package)
    return [python, "-m", "mypy", package]


def main() -> int:
    python = development_python()
    install_browser(python)
    checks: dict[str, list[str | Path]] = {
        "ruff": [python, "-m", "ruff", "check"],
        "formatting": [python, "-m", "ruff", "format", "--check"],
        "mypy, the pack": type_checker(python),
        "mypy, the scripts": [python, "-m", "mypy", "--explicit-package-bases", "scripts", "benchmarks"],
        "JavaScript": js_linter(),
        "pytest": [python, "-m", "pytest", *sys.argv[1:]],
    }
    failed = []
    for name, command in checks.items():
        say(name)
        if subprocess.call(command, cwd=PACK):
            failed.append(name)
    say(f"Failed: {', '.join(failed)}" if failed else "All checks passed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
