import re
import subprocess
import sys

import pytest

from scripts.provision import PACK
from scripts.scripted import call
from toolloop import Settings, answer_schema
from toolloop.evaluation.cases import cases_in
from toolloop.models.providers import PROVIDERS
from toolloop.tools.mcp.config import server_named

PAGES = [*PACK.glob("*.md"), *PACK.glob("docs/*.md")]


def blocks(page):
    return re.findall(r"```\w*\n(.*?)```", (PACK / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def check_the_library_example(server, python, folder):
    server.script(call("pixels", width=1344, height=768), "That many.")
    code = blocks("../README.md")[-1].replace("http://127.0.0.1:11434", server.url)
    assert subprocess.check_output([python, "-c", code], cwd=folder, text=True) == "That many.\n"
    assert server.requests[1]["messages"][-1]["content"] == "1032192"


def test_the_library_example(server):
    check_the_library_example(server, sys.executable, PACK)


def test_the_other_examples(tmp_path):
    assert answer_schema(blocks("loops.md")[1]).document["required"] == ["score", "verdict", "tags"]
    assert cases_in(blocks("panels.md")[0], "cases", ["get_weather"])[0].arguments == {"city": "Oslo"}
    (file := tmp_path / "a.json").write_text(blocks("tools.md")[0])
    assert server_named(file, "notes").url
    file.write_text(blocks("formats.md")[0].replace("D:/datasets", tmp_path.as_posix()))
    assert Settings.load(file).allows_chats_with("http://192.168.1.5:8000")


def test_every_provider_is_listed():
    listed = (PACK / "docs" / "providers.md").read_text("utf-8")
    assert [name for name in PROVIDERS if f"`{name}`" not in listed] == []
