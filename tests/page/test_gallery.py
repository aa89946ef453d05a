"""Each shipped workflow opens in the page and runs, and a new user builds a loop with the mouse."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from scripts.browser import page_of, wait_until_ready
from scripts.examples import EXAMPLES
from scripts.scripted import call

from ..canvas.wired import results, with_stand_ins
from ..host import TIME_SERVER
from .driving import RUN, load, open_panel, press, queued, set_widget

QUEUE = """async (output) => {
  const ended = new Promise((resolve) => {
    app.api.addEventListener("execution_success", () => resolve(null));
    app.api.addEventListener("execution_error", ({ detail }) => resolve(detail.exception_message));
  });
  const allow = () => document.querySelector(".toolloop-tray .toolloop-primary")?.click();
  const allowing = setInterval(allow, 200);
  await app.api.queuePrompt(0, { output, workflow: {} });
  return ended.finally(() => clearInterval(allowing));
}"""
ON_SCREEN = """([kind, name, isInput]) => {
  const node = app.rootGraph.nodes.find((each) => each.type.endsWith(kind));
  const slot = isInput ? node.findInputSlot(name) : node.findOutputSlot(name);
  const place = isInput ? node.getInputPos(slot) : node.getOutputPos(slot);
  return app.canvasPosToClientPos(place);
}"""


@pytest.fixture(scope="module")
def page(comfy):
    (comfy.base / "input" / "dataset").mkdir(exist_ok=True)
    for name in ("example.png", "dataset/b.png"):
        Image.new("RGB", (8, 8)).save(comfy.base / "input" / name)
    comfy.save_mcp_servers(time=TIME_SERVER)
    with page_of(comfy.url) as opened:
        yield opened


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_gallery_workflow_runs(page, server, name):
    def reply(body):
        schema = json.dumps(body.get("response_format"))
        return (
            '{"good": true}' if "good" in schema else '{"route": "photo"}' if "route" in schema else "Done."
        )

    server.reply = reply
    load(page, name)
    assert page.evaluate(QUEUE, with_stand_ins(queued(page), server)) is None
    assert server.requests


def test_a_tool_loop_is_built_with_the_mouse_saved_and_run_again(page, server):
    server.reply = lambda body: (
        f"It is {results(body)[0]}." if results(body) else call("calculator", expression="1")
    )
    page.evaluate("async () => { await app.extensionManager.command.execute('Comfy.NewBlankWorkflow') }")
    page.evaluate("() => { Object.assign(app.canvas.ds, { scale: 0.7, offset: [0, 0] }) }")
    places = {
        "API Model": (130, 130),
        "Loop Start": (130, 450),
        "Calculator Tool": (130, 680),
        "LLM": (450, 130),
    }
    places |= {"Approve": (800, 180), "Run Tools": (1050, 180), "Loop End": (1300, 180)}
    for title, place in places.items():
        page.mouse.dblclick(*place, delay=30)
        page.get_by_role("combobox").last.press_sequentially(title)
        page.wait_for_timeout(600)
        page.keyboard.press("Enter")
        page.wait_for_timeout(300)
        page.mouse.move(*place)
        page.mouse.click(*place)
        page.wait_for_timeout(300)
    assert page.evaluate("app.rootGraph.nodes.map((node) => node.title)") == list(places)
    wires = [("ApiModel", "model", "LLM", "model"), ("LoopStart", "chat", "LLM", "chat")]
    wires += [("CalculatorTool", "tools", "LLM", "tools.tool0"), ("LLM", "chat", "Approve", "chat")]
    wires += [
        ("Approve", "chat", "RunTools", "chat"),
        ("RunTools", "chat", "LoopEnd", "chat"),
        ("LoopStart", "flow", "LoopEnd", "flow"),
    ]
    for source, output, target, socket in wires:
        page.mouse.move(*page.evaluate(ON_SCREEN, [source, output, False]))
        page.mouse.down()
        page.mouse.move(*page.evaluate(ON_SCREEN, [target, socket, True]), steps=4)
        page.mouse.up()
    page.get_by_placeholder("prompt", exact=True).fill("What is six times seven?")
    for name, value in {"provider": "vllm", "model": "m", "base_url": server.url}.items():
        set_widget(page, "ApiModel", name, value)
    for expression, answer in (("6*7", "It is 42."), ("6*8", "It is 48.")):
        panel = open_panel(page, "trace")
        page.evaluate(f"() => {{ window.run = ({RUN})() }}")
        page.locator(".toolloop-question").get_by_label("expression").fill(expression)
        press(page.locator(".toolloop-question"), "Allow")
        assert page.evaluate("window.run")["error"] is None
        expect(panel).to_contain_text(answer)
        saved = page.evaluate("JSON.stringify(app.rootGraph.serialize())")
        page.reload()
        wait_until_ready(page)
        page.evaluate("async (text) => { await app.loadGraphData(JSON.parse(text)) }", saved)
