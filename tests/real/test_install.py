"""The pack and the library, installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from scripts.comfyui import comfyui
from scripts.own_comfyui import own_comfyui
from scripts.provision import PACK, comfyui_source, requirements_in, run

pytestmark = pytest.mark.full
LIBRARY_TESTS = [
    "test_asking",
    "test_code",
    "test_faults",
    "test_graph",
    "test_memory",
    "test_reader",
    "test_tools",
]


def served_nodes(url):
    return [
        name
        for name in httpx.get(f"{url}/object_info", trust_env=False, timeout=60).json()
        if "ToolLoop_" in name
    ]


def test_a_users_own_comfyui_gets_the_pack_and_keeps_its_packages(tmp_path):
    source = shutil.copytree(comfyui_source(Path(sys.executable)), tmp_path / "My ComfyUI")
    freeze = [sys.executable, "-m", "pip", "freeze"]
    before = subprocess.check_output(freeze)
    python, arguments = own_comfyui(source)
    with comfyui([python, *arguments, "--cpu"], log=tmp_path / "log") as (url, _):
        assert "ToolLoop_Agent" in served_nodes(url)
    assert subprocess.check_output(freeze) == before
    assert not (source / "custom_nodes" / "ToolLoop").exists()


def test_a_clone_works_under_any_folder_name(tmp_path):
    run("git", "clone", "--quiet", PACK, tmp_path / "custom_nodes" / "my-pack.v2 副本")
    main = comfyui_source(Path(sys.executable)) / "main.py"
    flags = ["--cpu", "--base-directory", tmp_path, "--database-url", "sqlite:///:memory:"]
    with comfyui([sys.executable, main, *flags], log=tmp_path / "log") as (url, _):
        assert "ToolLoop_Agent" in served_nodes(url)


@pytest.mark.parametrize(("version", "lowest"), [("3.10", True), ("3.13", False)])
def test_the_library_installs_from_git_and_passes_its_tests(tmp_path, version, lowest):
    run(
        "micromamba", "create", "-qy", "-p", tmp_path / "env", "-c", "conda-forge", f"python={version}", "pip"
    )
    python = tmp_path / "env" / "bin" / "python"
    floors = [
        re.sub(r">=([\d.]+)[^;]*", r"==\1", each) for each in requirements_in(PACK / "requirements.txt")
    ]
    for_tests = ["pytest", "pytest-asyncio", "hypothesis", "aiohttp", "pillow"]
    run(python, "-m", "pip", "install", "-q", f"git+{PACK.as_uri()}", *for_tests, *(floors if lowest else ()))
    for folder in ("tests", "scripts", "samples"):
        shutil.copytree(PACK / folder, tmp_path / "away" / folder)
    shutil.copy(PACK / "pyproject.toml", tmp_path / "away")
    run(
        python,
        "-m",
        "pytest",
        "-q",
        *(f"tests/library/{name}.py" for name in LIBRARY_TESTS),
        cwd=tmp_path / "away",
    )
