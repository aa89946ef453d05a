// Gives Prompt Template a socket for each variable in its text. The server's own parser names them.
import { app } from "../../scripts/app.js";
import { ask, widgetOf } from "./shared/host.js";

const TYPING_PAUSE_MS = 250;

async function syncSockets(node, widget) {
  const template = widget.value;
  // A template that is half typed does not parse, and keeps the sockets that it has.
  const names = await ask("template-variables", { template }).catch(() => null);
  const isFed = node.inputs.some((input) => input.name === "template" && input.link != null);
  if (!names || widget.value !== template || isFed) return;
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
    const widget = widgetOf(node, "template");
    const previous = widget.callback;
    let timer;
    widget.callback = function (...values) {
      clearTimeout(timer);
      timer = setTimeout(() => syncSockets(node, widget), TYPING_PAUSE_MS);
      return previous?.apply(this, values);
    };
  },
});
