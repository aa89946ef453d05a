// The pack's routes, its stream of events, and ComfyUI's graph.
import { api } from "../../../scripts/api.js";
import { app } from "../../../scripts/app.js";
import { t } from "./strings.js";

export async function ask(route, fields = {}) {
  const response = await api.fetchApi(`/toolloop/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  });
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const listeners = [];
export const onEvent = (listener) => listeners.push(listener);
/** A replay speaks through the same channel as a run. */
export const publish = (event) => listeners.forEach((listener) => listener(event));
api.addEventListener("toolloop.live", ({ detail }) => publish(detail));

/** Inside subgraphs, an id is a path such as 8:2. */
export function nodeAt(path) {
  let graph = app.rootGraph;
  let node;
  for (const id of String(path).split(":")) graph = (node = graph?.getNodeById(id))?.subgraph;
  return node;
}

export function goTo(path) {
  const node = nodeAt(path);
  if (!node) return;
  if (node.graph !== app.canvas.graph) app.canvas.setGraph(node.graph);
  app.canvas.selectNode(node);
  app.canvas.centerOnNode(node);
}

export const widgetOf = (node, name) => node.widgets.find((widget) => widget.name === name);

export function addButton(node, label, action) {
  node.addWidget("button", t(label), null, action, { serialize: false }).serialize = false;
}

export function addSidebar(id, icon, title, panel, onShow) {
  const render = (parent) => {
    parent.style.height = "100%";
    parent.replaceChildren(panel);
    onShow?.();
  };
  app.extensionManager.registerSidebarTab({
    id,
    icon: `pi ${icon}`,
    title,
    tooltip: title,
    type: "custom",
    render,
  });
}
