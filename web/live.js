// Shows on each node what it is doing: the step, the calling mode, streamed text, calls and results.
import { app } from "../../scripts/app.js";
import { following, make } from "./shared/dom.js";
import { nodeAt, onEvent } from "./shared/host.js";
import { callText, modeName, t } from "./shared/strings.js";

const [LOG, STATUS] = [120, 50];
const HEIGHTS = {
  LLM: LOG,
  RunTools: LOG,
  Agent: LOG,
  Route: LOG,
  CaptionFolder: LOG,
  Documents: 80,
  LoopEnd: STATUS,
  LocalModel: STATUS,
  LoadMemory: STATUS,
  KnowledgeGraph: STATUS,
  Approve: STATUS,
  Evaluate: STATUS,
};
const MOST_ENTRIES = 60;

class LiveView {
  log = make(".log");
  statusLine = make(".status");
  element = make(".live", this.log, this.statusLine);
  open = new Map(); // The entry that each item of a list is streaming into.

  show(event) {
    if (event.prompt_id !== this.run) {
      this.run = event.prompt_id;
      this.log.replaceChildren();
      this.open.clear();
    }
    following(this.log, () => {
      this.statusLine.textContent = event.type === "status" ? event.text : event.replay ? t("Replay") : "";
      if (["asking", "streamed", "reply", "plan", "result"].includes(event.type)) this[event.type](event);
      while (this.log.childElementCount > MOST_ENTRIES) this.log.firstChild.remove();
    });
  }

  asking({ item, step, mode }) {
    const entry = this.open.get(item) ?? this.log.appendChild(make(".entry"));
    const heading = [item && t("Item {}", item + 1), t("Step {}", step), modeName(mode)].filter(Boolean);
    entry.replaceChildren(make(".heading", heading.join(" · ")), make(".reasoning"), make(".text"));
    this.open.set(item, entry);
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
    entry.append(
      ...calls.map((call) => make(".call", callText(call))),
      ...notes.map((note) => make(".note", note)),
    );
  }

  plan(event) {
    this.open.get(event.item)?.firstChild.replaceChildren(t("Plan"));
    this.reply(event);
  }

  result({ name, text, images, failed }) {
    const said = [text, images && t("Images: {}", images)].filter(Boolean).join("\n");
    this.log.append(make(".entry", make(".heading", name), make(failed ? ".failed" : ".text", said)));
  }
}

const views = new WeakMap();
onEvent((event) => views.get(nodeAt(event.node))?.show(event));

app.registerExtension({
  name: "ToolLoop.live",

  nodeCreated(node) {
    const height = HEIGHTS[/^ToolLoop_(.*)/.exec(node.comfyClass)?.[1]];
    if (!height) return;
    const view = new LiveView();
    view.element.style.setProperty("--toolloop-height", `${height - 20}px`);
    const options = { serialize: false, hideOnZoom: false, getMinHeight: () => height };
    node.addDOMWidget("toolloop_live", "toolloop_live", view.element, options).serialize = false;
    views.set(node, view);
  },
});
