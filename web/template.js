// Gives Prompt Template a socket for each variable in its text. The server's own parser names them.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";

const TYPING_PAUSE_MS = 250;

async function syncSockets(node, widget) {
  const template = widget.value;
  const response = await api.fetchApi("/toolloop/template-variables", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ template }),
  });
  // A template that is half typed does not parse, and keeps the sockets that it has.
  const isFed = node.inputs.some((input) => input.name === "template" && input.link != null);
  if (!response.ok || widget.value !== template || isFed) return;
  const names = await response.json();
  for (const [slot, input] of [...node.inputs.entries()].toReversed()) {
    // A connected socket stays, so that a slip while typing costs no wire.
    if (!input.widget && !names.includes(input.name) && input.link == null) node.removeInput(slot);
  }
  for (const name of names) {
    if (!node.inputs.some((input) => input.name === name)) {
      node.addInput(name, "*", { tooltip: `The value of {{ ${name} }}.` });
    }
  }
  node.setDirtyCanvas(true, true);
}

app.registerExtension({
  name: "ToolLoop.template",

  nodeCreated(node) {
    if (node.comfyClass !== "ToolLoop_PromptTemplate") return;
    const widget = node.widgets.find(({ name }) => name === "template");
    const previous = widget.callback;
    let timer;
    widget.callback = function (...values) {
      clearTimeout(timer);
      timer = setTimeout(() => syncSockets(node, widget), TYPING_PAUSE_MS);
      return previous?.apply(this, values);
    };
  },
});
