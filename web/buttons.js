// The buttons on nodes: a server's models, a memory's contents, and the settings.
import { app } from "../../scripts/app.js";
import { button, chooseFile, dialog, download, field, make } from "./shared/dom.js";
import { addButton, ask, widgetOf } from "./shared/host.js";
import { bubbles } from "./shared/messages.js";
import { t } from "./shared/strings.js";

// A dialog whose list is fetched when it opens, and again after each change.
function listing(title, rowsOf, toolsOf = () => []) {
  const [list, status] = [make(".list"), make(".status")];
  const draw = async () => {
    list.replaceChildren(...(await rowsOf(draw, status)));
    list.dataset.empty = t("Nothing here yet.");
  };
  const element = dialog(title, make(".bar", ...toolsOf(draw, status)), status, list);
  draw().catch((error) => status.append(make(".failed", error.message)));
  return element;
}

function chooseModel(node) {
  const [provider, base_url] = ["provider", "base_url"].map((name) => widgetOf(node, name).value);
  const filter = field("input", "Filter");
  let names;
  const choose = (name) => {
    widgetOf(node, "model").value = name;
    node.setDirtyCanvas(true);
    element.close();
  };
  const rowsOf = async () => {
    names ??= await ask("model-names", { provider, base_url });
    const matching = names.filter((name) => name.toLowerCase().includes(filter.value.toLowerCase()));
    return matching.map((name) => button(name, () => choose(name), undefined, "button.link"));
  };
  const element = listing(provider, rowsOf, (draw) => (filter.addEventListener("input", draw), [filter]));
}

function base64Of(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve) =>
    reader.addEventListener("load", () => resolve(reader.result.split(",").at(-1))),
  );
}

function showMemory(node) {
  const name = widgetOf(node, "name").value;
  const importing = async () =>
    ask("memory/import", { name, file: await base64Of(await chooseFile(".json,.jsonl")) });
  const clearing = async () => confirm(t("Delete all of this memory?")) && ask("memory/clear", { name });
  listing(
    name,
    async () => bubbles(await ask("memory", { name })),
    (draw, status) => [
      button("Export", async () => download(`${name}.json`, await ask("memory", { name })), status),
      button("Import", () => importing().then(draw), status),
      button("Clear", () => clearing().then(draw), status),
    ],
  );
}

function showFacts(node) {
  const name = widgetOf(node, "name").value;
  listing(name, async (draw, status) => {
    const removing = (fact) =>
      button("Remove", () => ask("facts", { name, remove: [fact] }).then(draw), status);
    return (await ask("facts", { name })).map((fact) =>
      make(".bar", make(".entry-name", fact), removing(fact)),
    );
  });
}

const openSettings = () => app.extensionManager.command.execute("ToolLoop.Settings");

const BUTTONS = {
  ToolLoop_ApiModel: { "Choose a model": chooseModel, "Keys and servers": openSettings },
  ToolLoop_LoadMemory: { "Open memory": showMemory },
  ToolLoop_MemoryTools: { "Open memory": showFacts },
};

app.registerExtension({
  name: "ToolLoop.buttons",

  nodeCreated(node) {
    for (const [label, action] of Object.entries(BUTTONS[node.comfyClass] ?? {}))
      addButton(node, label, () => action(node));
  },
});
