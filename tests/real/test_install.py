"""The pack and the library, installed outside the checkout. What is installed is the last commit."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from scripts.comfyui import comfyui
from scripts.examples.basics import starter_loop
from scripts.own_comfyui import own_comfyui
from scripts.provision import PACK, comfyui_needs, comfyui_source, python_in, requirements_in, run

from ..host import Host
from ..library.test_docs import check_the_library_example

pytestmark = pytest.mark.full
LIBRARY_TESTS = ("asking", "code", "faults", "fuzz", "graph", "memory", "reader", "tools")
OLDEST_TRANSFORMERS = "transformers==4.50.3"
MOST_PACKAGES_ADDED = 20


def pip(python, *arguments):
    run(python, "-m", "pip", "install", "--quiet", *arguments)


def packages(python):
    listed = json.loads(subprocess.check_output([python, "-m", "pip", "list", "--format", "json"]))
    return {(each["name"].lower(), each["version"]) for each in listed}


@pytest.fixture
def new_python(tmp_path):
    def create(version):
        run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", f"python={version}", "pip")
        return python_in(folder)

    folder = tmp_path / "env"
    yield create
    shutil.rmtree(folder)  # With torch, it takes gigabytes.


def clone(target):
    run("git", "clone", "--quiet", PACK.as_uri(), target)
    return target


def unpack_registry_archive(target):
    """Packed by the Registry's own client, without its command line, which reports usage."""
    source = clone(target.parent.parent / "source")
    run(sys.executable, "-m", "venv", tools := source.with_name("comfy-cli"))
    pip(python_in(tools), "comfy-cli")
    run(python_in(tools), "-c", "from comfy_cli.file_utils import zip_files as z; z('node.zip')", cwd=source)
    shutil.unpack_archive(source / "node.zip", target)
    assert not [file for file in target.rglob("*.py") if "subprocess" in file.read_text("utf-8")]
    return target


def lowest_requirements():
    return [re.sub(r">=([\d.]+)[^;]*", r"==\1", each) for each in requirements_in(PACK / "requirements.txt")]


@pytest.mark.parametrize(
    ("python_version", "comfyui_version", "install", "lowest"),
    [
        ("3.15", "0.30.0", unpack_registry_archive, False),
        ("3.13", "0.30.0", clone, False),
        ("3.10", "0.18.2", clone, True),
    ],
)
def test_the_starter_runs_in_a_fresh_comfyui(
    tmp_path, new_python, python_version, comfyui_version, install, lowest
):
    python, source = new_python(python_version), comfyui_source(Path(sys.executable), comfyui_version)
    pip(python, *comfyui_needs(source), *([OLDEST_TRANSFORMERS] if lowest else []))
    before = packages(python)
    pip(python, "-r", install(tmp_path / "custom_nodes" / "my-pack.v2 副本") / "requirements.txt")
    after = packages(python)
    print(f"Added: {sorted(after - before)}")
    assert before <= after
    assert len(after - before) <= MOST_PACKAGES_ADDED
    if lowest:
        pip(python, *lowest_requirements())
    flags = ["--cpu", "--base-directory", tmp_path, "--database-url", "sqlite:///:memory:"]
    with comfyui([python, source / "main.py", *flags], log=tmp_path / "log") as (url, process):
        shown = Host(url, tmp_path, process.pid).run(g := starter_loop()).shown(g.titled("Answer"))
    assert "1032192" in shown[0].replace(",", "")


@pytest.mark.parametrize(("version", "origin"), [("3.10", "git"), ("3.15", "wheel")])
def test_the_library_installs_and_passes_its_tests(tmp_path, new_python, server, version, origin):
    python, away = new_python(version), tmp_path / "away"
    if origin == "git":
        pip(python, f"git+{PACK.as_uri()}", *lowest_requirements())
    else:
        run(python, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, clone(tmp_path / "source"))
        pip(python, *tmp_path.glob("toolloop-*.whl"))
    check_the_library_example(server, python, tmp_path)
    pip(python, "pytest", "pytest-asyncio", "hypothesis", "aiohttp", "pillow", "numpy", "websockets")
    for folder in ("tests", "scripts", "samples"):
        shutil.copytree(PACK / folder, away / folder)
    shutil.copy(PACK / "pyproject.toml", away)
    run(python, "-m", "pytest", "-q", *(f"tests/library/test_{name}.py" for name in LIBRARY_TESTS), cwd=away)


def test_a_users_own_comfyui_gets_the_pack_and_keeps_its_packages(tmp_path):
    source = shutil.copytree(comfyui_source(Path(sys.executable)), tmp_path / "My ComfyUI")
    before = packages(sys.executable)
    python, arguments = own_comfyui(source)
    with comfyui([python, *arguments, "--cpu"], log=tmp_path / "log") as (url, _):
        assert "ToolLoop_Agent" in httpx.get(f"{url}/object_info", trust_env=False, timeout=60).json()
    assert packages(sys.executable) == before
    assert not (source / "custom_nodes" / "ToolLoop").exists()


def test_the_pages_work_on_the_newest_frontend(tmp_path, monkeypatch):
    pip(sys.executable, "--target", tmp_path, "comfyui-frontend-package")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    run(sys.executable, "-m", "pytest", "-q", "tests/page", "tests/frozen", cwd=PACK)
