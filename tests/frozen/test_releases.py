"""What users stored with each release still opens whole. Never edit a release's folder."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from scripts.browser import page_of
from scripts.scripted import call
from toolloop import Settings

from ..canvas.wired import results
from ..page.driving import open_panel, press, queued
from .freeze import FROZEN, KEY, NAME, agent_with_every_store, signatures

pytestmark = pytest.mark.parametrize("release", sorted(FROZEN.glob("[0-9]*")), ids=lambda path: path.name)


def read(file):
    return json.loads(file.read_text("utf-8"))


def without_jpeg(messages):
    """Its bytes depend on Pillow's version."""
    return re.sub(r'base64,[^"]+', "", json.dumps(messages))


@pytest.fixture
def page(comfy):
    with page_of(comfy.url) as opened:
        yield opened


def opened(page, file):
    page.evaluate("async (saved) => { await app.loadGraphData(saved) }", read(file))
    return page


def test_nodes_have_only_gained_optional_inputs_and_outputs_at_their_ends(comfy, release):
    today = signatures(comfy)
    for name, old in read(release / "signatures.json").items():
        new, kept = today[name], len(old["inputs"])
        assert new["outputs"][: len(old["outputs"])] == old["outputs"], name
        assert not any(each["required"] for each in new["inputs"][kept:]), name
        for was, now in zip(old["inputs"], new["inputs"][:kept], strict=True):
            assert set(was.pop("options", ())) <= set(now.pop("options", ())), (name, was)
            assert now.pop("min", 0) <= was.pop("min", 0), (name, was)
            assert now.pop("max", 0) >= was.pop("max", 0), (name, was)
            assert now == was, name


def test_workflows_queue_with_every_value_in_its_place(page, release):
    for name, old in read(release / "prompts.json").items():
        new = queued(opened(page, release / "workflows" / f"{name}.json"))
        for node, was in old.items():
            assert new[node]["class_type"] == was["class_type"], name
            assert was["inputs"].items() <= new[node]["inputs"].items(), (name, node)


def test_a_recording_replays(page, release):
    press(panel := open_panel(opened(page, release / "recorded.json"), "trace"), "Replay")
    expect(panel.locator(".toolloop-card").last).to_contain_text("It is 42.")
    expect(panel).not_to_contain_text("no longer matches")


def test_memory_facts_and_made_tools_reach_the_model(comfy, server, release):
    private = comfy.settings_file.parent
    shutil.copytree(release / "user", private, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.json"))
    assert without_jpeg(comfy.ask("memory", name=NAME)) == without_jpeg(read(release / "messages.json"))
    server.reply = lambda body: call("triple", n=14) if body["messages"][-1]["role"] == "user" else "Done."
    g = agent_with_every_store(server)
    for node in g.prompt.values():
        node["inputs"].pop("summarizer", None)
    comfy.run(g)
    sent = json.dumps(server.requests[0], ensure_ascii=False)
    assert all(part in sent for part in ("Be brief.", "Ink was discussed.", "- 猫叫 Mochi.", "data:image"))
    assert results(server.requests[-1])[-1] == "42"


def test_settings_keep_every_entry(release):
    stored = read(file := release / "user" / "settings.json")
    settings = Settings.load(file)
    keys = {kind: dict.fromkeys(getattr(settings, kind), KEY) for kind in ("keys", "tool_keys")}
    assert (
        settings.model_dump(mode="json") | keys | {"version": stored["version"]}
    ).items() >= stored.items()
    assert {key.get_secret_value() for key in (settings.keys | settings.tool_keys).values()} == {KEY}
