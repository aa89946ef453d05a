"""Drives ComfyUI's page."""

import json

from scripts.provision import PACK

RUN = """async () => {
  const seen = { lit: [], streamed: new Set() };
  const watch = new MutationObserver(() => {
    for (const box of document.querySelectorAll(".toolloop-text")) seen.streamed.add(box.textContent);
  });
  watch.observe(document.body, { subtree: true, childList: true, characterData: true });
  const titleOf = (id) => app.rootGraph.getNodeById(id)?.title;
  app.api.addEventListener("executing", ({ detail }) => seen.lit.push(titleOf(detail)));
  const ended = new Promise((resolve) => {
    app.api.addEventListener("execution_success", () => resolve(null));
    app.api.addEventListener("execution_error", ({ detail }) => resolve(detail.exception_message));
  });
  await app.queuePrompt(0, 1);
  return { error: await ended, lit: seen.lit, streamed: [...seen.streamed] };
}"""
USE_SERVER = """(url) => {
  const old = app.rootGraph.nodes.find((node) => /LocalModel|ApiModel/.test(node.type));
  const model = app.rootGraph.add(LiteGraph.createNode("ToolLoop_ApiModel"));
  const values = { provider: "openai-compatible", model: "m", base_url: url };
  for (const widget of model.widgets) widget.value = values[widget.name] ?? widget.value;
  for (const link of old.outputs[0].links.map((id) => app.rootGraph.links.get(id)))
    model.connect(0, app.rootGraph.getNodeById(link.target_id), link.target_slot);
  model.pos = [...old.pos];
  app.rootGraph.remove(old);
}"""
MARKUP = '<img src=x onerror="window.hacked = 1"> There are 42 of them, and then a few more.'


def workflow(name):
    return json.loads((PACK / "workflows" / f"{name}.json").read_text("utf-8"))


def load(page, name):
    page.evaluate("async (saved) => { await app.loadGraphData(saved) }", workflow(name))


def queued(page):
    return page.evaluate("async () => (await app.graphToPrompt()).output")


def start(page, graph):
    """Opens a graph that is in the API's format."""
    page.evaluate("async (prompt) => { await app.loadApiJson(prompt, 'test') }", graph.prompt)


def open_panel(page, name):
    page.evaluate("(id) => { app.extensionManager.sidebarTab.activeSidebarTabId = id }", f"toolloop-{name}")
    return page.locator(".toolloop-panel")


def press(place, label):
    place.get_by_role("button", name=label, exact=True).click()


def on_widget(page, kind, name, action, value=None):
    found = "app.rootGraph.nodes.find((node) => node.type === kind).widgets.find((w) => w.name === name)"
    page.evaluate(f"([kind, name, value]) => {{ {found}{action} }}", [f"ToolLoop_{kind}", name, value])


def set_widget(page, kind, name, value):
    on_widget(page, kind, name, ".value = value", value)


def press_on_node(page, kind, label):
    on_widget(page, kind, label, ".callback()")
    return page.locator("dialog.toolloop-dialog")
