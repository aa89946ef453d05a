"""ComfyUI's page, in Chromium."""

import pytest
from PIL import Image

from scripts.browser import page_of
from scripts.examples import EXAMPLES
from scripts.examples.images import CHECKPOINT
from scripts.provision import PACK
from scripts.run import STARTER
from scripts.scripted import Say, call

from ..canvas.wired import results
from .driving import MARKUP, RUN, USE_SERVER, load, queued


@pytest.fixture(scope="module", params=[False, True], ids=["classic", "vue"])
def page(request, comfy):
    with page_of(comfy.url, STARTER, vue_nodes=request.param) as opened:
        yield opened


def test_the_starter_opens_lights_up_and_streams(page, server):
    page.wait_for_function("() => app.rootGraph.nodes.some((node) => node.type === 'ToolLoop_LoopEnd')")
    server.reply = lambda body: (
        Say(MARKUP, pause=0.1) if results(body) else call("calculator", expression="6*7")
    )
    page.evaluate(USE_SERVER, f"{server.url}/v1")
    seen = page.evaluate(RUN)
    assert seen["error"] is None
    phases = [title.partition(":")[0] for title in seen["lit"] if ":" in (title or "")]
    assert "Think Act Observe Think Act Observe" in " ".join(
        p for p, q in zip(phases, ["", *phases], strict=False) if p != q
    )
    assert len([text for text in seen["streamed"] if text and MARKUP.startswith(text)]) > 2
    for shown in ("Step 2 · native tool calling", 'calculator {"expression":"6*7"}', MARKUP):
        assert page.locator(".toolloop-live").get_by_text(shown).is_visible()
    assert page.evaluate("window.hacked") is None
    assert "There are 42" not in page.evaluate("JSON.stringify(app.rootGraph.serialize().nodes)")


def test_typing_a_template_makes_sockets_that_survive_a_reload(page):
    load(page, "improve-my-prompt")
    node = "app.rootGraph.nodes.find((node) => node.type === 'ToolLoop_PromptTemplate')"
    sockets = f"{node}.inputs.filter((input) => !input.widget).map((input) => input.name).join()"
    boxes = page.locator("textarea:visible")
    page.wait_for_function(
        "() => [...document.querySelectorAll('textarea')].some((box) => box.value.includes('{{'))"
    )
    box = next(each for each in boxes.all() if "{{ idea }}" in each.input_value())
    box.fill('{"a": {"b": 1}} {{ 风格 }} {{ idea }}')
    page.wait_for_function(f"() => {sockets} === 'idea,风格'")
    page.evaluate("async () => { await app.loadGraphData(app.rootGraph.serialize()) }")
    assert page.evaluate(sockets) == "idea,风格"


def test_the_shipped_workflows_are_the_examples_and_comfyui_accepts_them(page, comfy):
    (comfy.base / "models" / "checkpoints").mkdir(parents=True, exist_ok=True)
    (comfy.base / "models" / "checkpoints" / CHECKPOINT).touch()
    Image.new("RGB", (8, 8)).save(comfy.base / "input" / "example.png")
    page.evaluate("async () => { await app.refreshComboInNodes() }")
    listed = comfy.request("GET", "/workflow_templates").json()["ToolLoop"]
    assert sorted(listed) == sorted(EXAMPLES)
    known = comfy.request("GET", "/object_info").json()
    for name, build in EXAMPLES.items():
        assert (PACK / "workflows" / f"{name}.jpg").is_file()
        load(page, name)
        prompt = queued(page)
        for node, wanted in build().prompt.items():
            declared = known[wanted["class_type"]]["input"].get("optional", {})
            defaults = {key: each[1]["default"] for key, each in declared.items() if "default" in each[-1]}
            assert (defaults | wanted["inputs"]).items() <= prompt[node]["inputs"].items(), (name, node)
        assert comfy.request("POST", "/test/validate", json=prompt).json() == {}, name


def test_a_loop_runs_with_its_body_in_a_subgraph(page, server):
    load(page, "starter-loop")
    # Newer frontends drop the outputs of a run that ends before they hear that it was queued.
    server.reply = lambda body: Say("Seven.", wait=1) if results(body) else call("calculator", expression="7")
    page.evaluate(USE_SERVER, f"{server.url}/v1")
    body = "app.rootGraph.nodes.filter((node) => /LLM|RunTools/.test(node.type))"
    page.evaluate(f"() => {{ app.rootGraph.convertToSubgraph(new Set({body})) }}")
    assert any(":" in node for node in queued(page))
    assert page.evaluate(RUN)["error"] is None
    page.wait_for_function("() => JSON.stringify(app.nodeOutputs).includes('Seven.')")
