// Shows on each node what it is doing: the step, the calling mode, streamed text, calls and results.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const SHOWN_ON = new Set(
  ["LLM", "RunTools", "Agent", "LoopEnd", "LocalModel", "Route", "CaptionFolder"].map((name) => `ToolLoop_${name}`),
);
const SMALL = new Set(["ToolLoop_LoopEnd", "ToolLoop_LocalModel"]);
const MODES = { native: "native tool calling", prompt: "tools in system prompt", "no tools": "no tools" };
const MOST_ENTRIES = 60;

// Text only ever goes in as textContent: it comes from models and tools.
function append(parent, kind, text = "") {
  const element = document.createElement("div");
  element.className = `toolloop-${kind}`;
  element.textContent = text;
  parent.append(element);
  return element;
}

class LiveView {
  constructor() {
    this.element = document.createElement("div");
    this.element.className = "toolloop-live";
    this.log = append(this.element, "log");
    this.statusLine = append(this.element, "status");
    this.open = new Map(); // The entry that each item of a list is streaming into.
  }

  show(message) {
    if (message.prompt_id !== this.run) {
      this.run = message.prompt_id;
      this.log.replaceChildren();
      this.open.clear();
    }
    const following = this.log.scrollHeight - this.log.scrollTop - this.log.clientHeight < 24;
    this.statusLine.textContent = message.type === "status" ? message.text : "";
    this[message.type]?.(message);
    while (this.log.childElementCount > MOST_ENTRIES) this.log.firstChild.remove();
    if (following) this.log.scrollTop = this.log.scrollHeight;
  }

  asking({ item, step, mode }) {
    const entry = this.open.get(item) ?? append(this.log, "entry");
    this.open.set(item, entry);
    entry.replaceChildren();
    append(entry, "heading", `${item ? `Item ${item + 1} · ` : ""}Step ${step} · ${MODES[mode]}`);
    append(entry, "reasoning");
    append(entry, "text");
  }

  streamed({ item, text, reasoning }) {
    const [, thought, said] = this.open.get(item)?.children ?? [];
    if (reasoning) thought?.append(reasoning);
    if (text) said?.append(text);
  }

  reply({ item, text, reasoning = "", calls = [], notes = [] }) {
    const entry = this.open.get(item);
    if (!entry) return;
    this.open.delete(item);
    entry.children[1].textContent = reasoning;
    entry.children[2].textContent = text;
    for (const call of calls) append(entry, "call", `${call.name} ${JSON.stringify(call.arguments)}`);
    for (const note of notes) append(entry, "note", note);
  }

  plan(message) {
    this.open.get(message.item)?.firstChild.replaceChildren("Plan");
    this.reply(message);
  }

  result({ name, text, images, failed }) {
    const entry = append(this.log, "entry");
    append(entry, "heading", name);
    append(entry, failed ? "failed" : "text", [text, images && `${images} image(s)`].filter(Boolean).join("\n"));
  }
}

const views = new WeakMap();

// Inside subgraphs, an id is a path such as 8:2.
function nodeAt(path) {
  let node;
  for (const id of path.split(":")) node = (node ? node.subgraph : app.rootGraph)?.getNodeById(id);
  return node;
}

app.registerExtension({
  name: "ToolLoop.live",

  setup() {
    const href = new URL("live.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    api.addEventListener("toolloop.live", ({ detail }) => views.get(nodeAt(detail.node))?.show(detail));
  },

  nodeCreated(node) {
    if (!SHOWN_ON.has(node.comfyClass)) return;
    const view = new LiveView();
    const height = SMALL.has(node.comfyClass) ? 46 : 110;
    view.element.style.setProperty("--toolloop-height", `${height - 20}px`);
    const options = { serialize: false, hideOnZoom: false, getMinHeight: () => height };
    node.addDOMWidget("toolloop_live", "toolloop_live", view.element, options).serialize = false;
    views.set(node, view);
  },
});
