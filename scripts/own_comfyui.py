"""Starts the user's own ComfyUI with the pack, and changes none of its packages. Standard library only."""

import json
import subprocess
import sys
from pathlib import Path

from .comfyui import link_pack
from .provision import HOME, PACK, can_run, digest, private_comfyui, python_in, run, say, virtual_environment

# PYTHONPATH would be simpler, but the Python of the Windows portable build ignores it.
LAUNCH = (
    "import os, runpy, sys; sys.path[:0] = {paths!r};"
    "os.environ['PATH'] += os.pathsep + os.path.join(sys.path[1], 'bin');"  # The sandbox's program.
    "runpy.run_path({main!r}, run_name='__main__')"
)


def own_comfyui(folder: Path) -> tuple[Path, list[str | Path]]:
    """Returns its interpreter, and the arguments that start it with its own models and nodes."""
    source = next((each for each in (folder, folder / "ComfyUI") if (each / "execution.py").is_file()), None)
    if source is None:
        raise SystemExit(f"[toolloop] {folder} is not a ComfyUI. Give the folder that holds its main.py.")
    python = _interpreter(source) or private_comfyui(source)[0]
    paths = [str(source), str(_missing_packages(python))]
    arguments: list[str | Path] = ["-c", LAUNCH.format(paths=paths, main=str(source / "main.py"))]
    if not any(each.resolve() == PACK for each in source.glob("custom_nodes/*")):
        link_pack(HOME / "own")
        config = HOME / "own" / "paths.yaml"
        config.write_text(
            json.dumps({"toolloop": {"custom_nodes": str(HOME / "own" / "custom_nodes")}}), "utf-8"
        )
        arguments += ["--extra-model-paths-config", config]
    return python, arguments


def _interpreter(source: Path) -> Path | None:
    beside = [python_in(folder / name) for folder in (source, source.parent) for name in ("venv", ".venv")]
    candidates = [*beside, source.parent / "python_embeded" / "python.exe", Path(sys.executable)]
    usable = (
        each for each in candidates if each.exists() and can_run(each, "import comfyui_frontend_package")
    )
    return next(usable, None)


def _missing_packages(python: Path) -> Path:
    """A folder of ours with those of the pack's requirements that `python` lacks."""
    requirements = PACK / "requirements.txt"
    folder = HOME / "own" / digest(str(python), requirements.read_text("utf-8"))
    if not (folder / "ready").exists():
        say(f"Installing what ToolLoop needs into {folder}")
        pip: list[str | Path] = [virtual_environment("pip"), "-m", "pip", "--python", python, "install"]
        report = subprocess.check_output([*pip, "--quiet", "--dry-run", "--report", "-", "-r", requirements])
        missing = ["{name}=={version}".format_map(each["metadata"]) for each in json.loads(report)["install"]]
        folder.mkdir(parents=True, exist_ok=True)
        if missing:
            run(*pip, "--no-deps", "--upgrade", "--target", folder, *missing)
        (folder / "ready").touch()
    return folder
