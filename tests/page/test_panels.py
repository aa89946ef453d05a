import base64
import io
import json
import uuid

import pytest
from PIL import Image
from playwright.sync_api import expect

from scripts.browser import page_of, wait_until_ready
from scripts.scripted import Say, call

from ..canvas.wired import Wired, last, results
from ..host import running_comfyui
from .driving import MARKUP, RUN, USE_SERVER, load, open_panel, press, press_on_node, set_widget

expect.set_options(timeout=45_000)
QUEUE = "async () => { await app.queuePrompt(0, 1) }"


@pytest.fixture(scope="module")
def page(comfy):
    with page_of(comfy.url) as opened:
        yield opened
        assert opened.evaluate("window.hacked") is None


def opened(page, server, name):
    load(page, name)
    page.evaluate(USE_SERVER, f"{server.url}/v1")


def reload(page):
    page.reload()
    wait_until_ready(page)


def test_a_trace_of_200_steps_with_its_requests_comes_back_after_a_reload(page, server):
    server.reply = lambda body: MARKUP if len(results(body)) == 199 else call("calculator", expression="1")
    opened(page, server, "starter-agent")
    set_widget(page, "Agent", "max_steps", 300)
    panel = open_panel(page, "trace")
    assert page.evaluate(RUN)["error"] is None
    expect(panel.locator(".toolloop-card")).to_have_count(399)
    reload(page)
    card = open_panel(page, "trace").locator(".toolloop-card").nth(398)
    expect(card).to_contain_text(MARKUP)
    expect(card).to_contain_text("native tool calling · 16 tokens")
    press(card, "Request")
    assert json.loads(page.locator("pre.toolloop-request").text_content()) == server.requests[-1]
    press(page.locator("dialog"), "Close")
    press(card, "Agent")
    assert page.evaluate("[...app.canvas.selectedItems].map((node) => node.title)") == ["Agent"]
    with page.expect_download() as download:
        press(panel, "Export")
    assert len(json.loads(download.value.path().read_text())["steps"]) == 399


def test_a_sub_agents_cards_nest(page, server):
    g = Wired(server)
    inner = g.agent(prompt=g.add("Argument", name="task"))
    g.preview(g.agent(tools=[g.add("GraphTool", name="ask", result=inner)]))
    server.script(call("ask", task="x"), "Inner.", "Outer.")
    cards = open_panel(page, "trace").locator(".toolloop-card")
    page.evaluate("(output) => app.api.queuePrompt(0, { output, workflow: {} })", g.prompt)
    expect(cards.last).to_contain_text("Outer.")
    assert [card.evaluate("(card) => card.style.marginLeft") for card in cards.all()] == [
        "0px",
        "18px",
        "0px",
        "0px",
    ]


def test_a_call_is_edited_in_a_wait_that_survives_a_reload(page, server):
    server.script(call("calculator", expression=MARKUP), "Done.")
    opened(page, server, "starter-agent")
    set_widget(page, "Agent", "approve", True)
    page.evaluate(QUEUE)
    question = page.locator(".toolloop-question")
    expect(question).to_be_visible()
    reload(page)
    expect(question.get_by_label("expression")).to_have_value(MARKUP)
    question.get_by_label("expression").fill("6*7")
    press(question, "Allow")
    expect(open_panel(page, "trace")).to_contain_text("Done.")
    expect(question).to_have_count(0)
    assert results(server.requests[1]) == ["42"]


def test_two_turns_of_chat_with_an_image_and_then_the_memory(page, server):
    server.reply = lambda body: Say(f"{MARKUP} {last(body)}", pause=0.01)
    opened(page, server, "chat-with-memory")
    set_widget(page, "LoadMemory", "name", uuid.uuid4().hex)
    panel = open_panel(page, "chat")
    Image.new("RGB", (9, 9), "red").save(png := io.BytesIO(), "PNG")
    dropped = page.evaluate_handle(
        """(data) => { const moved = new DataTransfer();
        moved.items.add(new File([Uint8Array.fromBase64(data)], "红.png", { type: "image/png" }));
        return moved }""",
        base64.b64encode(png.getvalue()).decode(),
    )
    panel.dispatch_event("drop", {"dataTransfer": dropped})
    for said in ("One", "Two"):
        page.evaluate(
            "() => { done = new Promise((go) => app.api.addEventListener('execution_success', go)) }"
        )
        panel.get_by_role("textbox").fill(said)
        panel.get_by_role("textbox").press("Enter")
        expect(panel.locator(".toolloop-bubble").last).to_have_text(f"{MARKUP} {said}")
        page.evaluate("async () => { await done }")
    assert (
        json.dumps(server.requests[1]).count("data:image") == 1 and len(server.requests[1]["messages"]) == 3
    )
    dialog = press_on_node(page, "LoadMemory", "Open memory")
    expect(dialog.locator(".toolloop-bubble")).to_have_count(4)
    with page.expect_download() as download:
        press(dialog, "Export")
    page.once("dialog", lambda asked: asked.accept())
    press(dialog, "Clear")
    expect(dialog.locator(".toolloop-bubble")).to_have_count(0)
    with page.expect_file_chooser() as chooser:
        press(dialog, "Import")
    chooser.value.set_files(download.value.path())
    expect(dialog.locator(".toolloop-bubble")).to_have_count(4)
    press(dialog, "Close")


def test_a_key_is_added_tested_and_removed_and_a_model_chosen(page, server, comfy):
    server.pages["/v1/models"] = {"data": [{"id": MARKUP}, {"id": "small"}]}
    opened(page, server, "starter-agent")
    dialog = press_on_node(page, "ApiModel", "Keys and servers")
    keys = dialog.locator("section").first
    keys.get_by_label("Server address").fill(server.url)
    keys.get_by_label("Paste the key").fill("sk-marker-0123456789")
    press(keys, "Add")
    row = keys.locator(".toolloop-bar", has_text=server.url)
    press(row, "Test")
    expect(keys).to_contain_text("It works.")
    assert server.seen[-1].headers["Authorization"].endswith("sk-marker-0123456789")
    assert keys.get_by_label("Paste the key").input_value() == ""
    press(row, "Remove")
    expect(row).to_have_count(0)
    assert "marker" not in comfy.settings_file.read_text()
    press(dialog, "Close")
    press(press_on_node(page, "ApiModel", "Choose a model"), "small")
    assert '"small"' in page.evaluate("JSON.stringify(app.rootGraph.serialize())")


def test_a_late_history_does_not_wipe_a_message(page, server):
    server.script("Hello.")
    opened(page, server, "chat-with-memory")
    set_widget(page, "LoadMemory", "name", uuid.uuid4().hex)
    open_panel(page, "trace")
    held = []
    page.route("**/toolloop/memory", lambda route: held.append(route))
    (panel := open_panel(page, "chat")).get_by_role("textbox", name="Type a message").fill("Hi")
    press(panel, "Send")
    expect(panel.locator(".toolloop-bubble").last).to_have_text("Hello.")
    held[-1].fulfill(json=[])
    page.wait_for_timeout(500)
    page.unroute("**/toolloop/memory")
    assert panel.locator(".toolloop-bubble").all_text_contents()[-2:] == ["Hi", "Hello."]


def test_a_recording_replays_in_a_fresh_comfyui_with_no_request(page, server, tmp_path):
    server.reply = lambda body: MARKUP if results(body) else call("calculator", expression="6*7")
    opened(page, server, "starter-loop")
    page.evaluate(RUN)
    assert "toolloop_recording" not in page.evaluate("JSON.stringify(app.rootGraph.serialize())")
    press(panel := open_panel(page, "trace"), "Record")
    expect(panel).to_contain_text("holds a recorded run")
    shared, requests = page.evaluate("JSON.stringify(app.rootGraph.serialize())"), len(server.seen)
    with running_comfyui(tmp_path, "0.30.0") as fresh:
        fresh.request("POST", "/settings", json={"Comfy.TutorialCompleted": True})
        friend = page.context.browser.new_page()
        friend.goto(fresh.url)
        wait_until_ready(friend)
        friend.evaluate("async (text) => { await app.loadGraphData(JSON.parse(text)) }", shared)
        press(panel := friend.locator(".toolloop-panel"), "Replay")
        expect(friend.locator(".toolloop-lit")).to_have_count(1)
        expect(panel.locator(".toolloop-card").last).to_contain_text(MARKUP)
        expect(panel.locator(".toolloop-facts", has_text="Replay")).to_have_count(3)
        friend.wait_for_function("() => JSON.stringify(app.nodeOutputs).includes('[Replay]')")
        expect(panel).not_to_contain_text("no longer matches")
        set_widget(friend, "LLM", "prompt", "Something else")
        press(panel, "Replay")
        expect(panel).to_contain_text("no longer matches the recording. Changed: Think: LLM")
        assert (len(server.seen), fresh.request("GET", "/history").json()) == (requests, {})
        assert friend.evaluate("window.hacked") is None
        friend.close()


def test_chinese(page, comfy):
    comfy.request("POST", "/settings", json={"Comfy.Locale": "zh"})
    try:
        reload(page)
        expect(open_panel(page, "trace").locator("h2")).to_have_text("轨迹")
        assert page.evaluate("LiteGraph.createNode('ToolLoop_Agent').title") == "智能体"
        assert (
            "智能体"
            in comfy.request("GET", "/extensions/ToolLoop/docs/ToolLoop_Agent/zh.md").content.decode()
        )
    finally:
        comfy.request("POST", "/settings", json={"Comfy.Locale": "en"})
