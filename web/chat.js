// The chat panel: each message runs the open workflow.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { apart, button, chooseFile, field, following, make, pictures } from "./shared/dom.js";
import { addSidebar, ask, nodeAt, onEvent, widgetOf } from "./shared/host.js";
import { bubbles } from "./shared/messages.js";
import { callText, t } from "./shared/strings.js";

const THINKERS = ["ToolLoop_LLM", "ToolLoop_Agent"];
const list = make(".list");
const status = make(".status");
const attached = make(".pictures");
let input;
let image;
let revision = 0;
let answer; // The bubble that the running workflow writes into.

const nodeOf = (type) => app.rootGraph.nodes.find((node) => node.type === `ToolLoop_${type}`);
const isTyped = (node) => !node.inputs.some(({ name, link }) => name === "prompt" && link != null);

async function showHistory() {
  const memory = nodeOf("LoadMemory");
  const hint = t("This workflow forgets each message. Add Load Memory and Save Memory, and it remembers.");
  status.replaceChildren(memory ? "" : hint);
  if (!memory || answer) return;
  const asked = ++revision;
  const history = await ask("memory", { name: widgetOf(memory, "name").value }).catch(() => []);
  if (asked !== revision) return; // It would wipe a message that was sent meanwhile.
  list.replaceChildren(...bubbles(history));
  list.scrollTop = list.scrollHeight;
}

function attach(file) {
  image = file?.type.startsWith("image/") ? file : undefined;
  attached.replaceChildren();
  if (!image) return;
  attached.append(
    Object.assign(make("img"), { src: URL.createObjectURL(image) }),
    button("Remove", () => attach()),
  );
}

async function uploaded(file) {
  const body = new FormData();
  body.append("image", file);
  const response = await api.fetchApi("/upload/image", { method: "POST", body });
  if (!response.ok) throw new Error(response.statusText);
  return (await response.json()).name;
}

async function enter(text) {
  const entrance = nodeOf("ChatInput");
  const thinkers = app.rootGraph.nodes.filter((node) => THINKERS.includes(node.type) && isTyped(node));
  if (entrance) {
    widgetOf(entrance, "picture").value = image ? await uploaded(image) : "";
    widgetOf(entrance, "message").value = text;
  } else if (thinkers.length === 1 && !image) {
    widgetOf(thinkers[0], "prompt").value = text;
  } else {
    throw new Error(t("Add a Chat Input node, and connect it to the prompt and images of an LLM or Agent."));
  }
}

async function send() {
  if (answer || !(input.value.trim() || image)) return;
  await enter(input.value);
  revision += 1;
  answer = make(".bubble", make(".text"));
  list.append(
    make(".bubble.own", make(".text", input.value), image && make(".pictures", attached.firstChild)),
    answer,
  );
  list.scrollTop = list.scrollHeight;
  const typed = input.value;
  input.value = "";
  attach();
  if ((await app.queuePrompt(0, 1)) === false) {
    input.value = typed;
    end(t("The workflow did not start. Correct the nodes that are marked."));
  }
}

function hear(event) {
  const said = answer.lastChild;
  const isOwn = event.depth === 0 && THINKERS.includes(nodeAt(event.node)?.type);
  if (event.type === "result") said.before(pictures(event.pictures) || "");
  if (event.is_answer && event.depth === 0) said.textContent = event.text;
  if (!isOwn) return;
  if (event.type === "asking") said.replaceChildren();
  if (event.type === "streamed") said.append(event.text);
  if (event.type === "reply") {
    said.textContent = event.calls.length > 0 ? "" : event.text;
    said.before(...event.calls.map((call) => make(".call", callText(call))));
  }
}

function end(failure) {
  if (failure) answer?.lastChild.replaceWith(make(".failed", failure));
  else if (answer?.textContent === "")
    answer.replaceChildren(make(".note", t("Nothing changed, so nothing ran.")));
  answer = undefined;
}

app.registerExtension({
  name: "ToolLoop.chat",

  setup() {
    list.dataset.empty = t("Talk to the open workflow. Each message runs it once.");
    input = apart(field("textarea", "Type a message, or drop an image", { rows: 3 }));
    const sending = button("Send", send, status, "button.primary");
    const choosing = button("Image", async () => attach(await chooseFile("image/*")));
    const bar = make(".bar", make("h2", t("Chat")));
    const panel = make(
      ".ui.panel",
      bar,
      list,
      status,
      attached,
      input,
      make(".bar", choosing, make("h2"), sending),
    );
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return; // Enter also picks a Chinese word.
      event.preventDefault();
      sending.click();
    });
    input.addEventListener(
      "paste",
      ({ clipboardData }) => clipboardData.files[0] && attach(clipboardData.files[0]),
    );
    panel.addEventListener("dragover", (event) => event.preventDefault());
    panel.addEventListener("drop", (event) => {
      event.preventDefault();
      event.stopPropagation(); // The page would open the image as a workflow.
      attach(event.dataTransfer.files[0]);
    });
    addSidebar("toolloop-chat", "pi-comments", t("Chat"), panel, showHistory);
    onEvent((event) => answer && !event.replay && following(list, () => hear(event)));
    api.addEventListener("execution_success", () => end());
    api.addEventListener("execution_interrupted", () => end(t("Cancelled.")));
    api.addEventListener("execution_error", ({ detail }) => end(detail.exception_message));
  },

  afterConfigureGraph() {
    if (!answer) list.replaceChildren();
    if (list.isConnected) showHistory();
  },
});
