// The trace panel: a card for each step of the last run.
import { app } from "../../scripts/app.js";
import { button, dialog, download, following, make, pictures } from "./shared/dom.js";
import { addSidebar, ask, goTo, onEvent } from "./shared/host.js";
import { forget, record, recording, replay, whenRecordingChanges } from "./shared/recording.js";
import { callText, modeName, t } from "./shared/strings.js";

const TRACE_VERSION = 1;
const cards = make(".list");
const status = make(".status");
const replayBar = make(".replay");
const unfinished = new Map(); // The card that each node is streaming into.
let steps = [];
let run;

async function showRequest(number) {
  const request = await ask("request", { number });
  dialog(t("The request, exactly as sent"), make("pre.request", request));
}

function card(step) {
  const { type, usage = {}, calls = [], notes = [] } = step;
  const names = { result: step.name, plan: t("Plan") };
  const tokens = usage.input_tokens + usage.output_tokens;
  const facts = [
    step.replay && t("Replay"),
    step.item > 0 && t("Item {}", step.item + 1),
    modeName(step.mode),
    tokens > 0 && t("{} tokens", tokens),
    step.seconds !== undefined && `${Number(step.seconds).toFixed(1)} s`,
  ];
  const element = make(
    type === "result" ? ".card.result" : ".card",
    make(
      ".bar",
      make("strong", names[type] ?? t("Step {}", step.step)),
      step.request && button("Request", () => showRequest(step.request), status, "button.link"),
      button(step.title, () => goTo(step.node), status, "button.link"),
    ),
    make(".facts", facts.filter(Boolean).join(" · ")),
    make(".reasoning", step.reasoning),
    make(step.failed ? ".failed" : ".text", step.text),
    ...calls.map((call) => make(".call", callText(call))),
    ...notes.map((note) => make(".note", note)),
    pictures(step.pictures),
  );
  element.style.marginLeft = `${Math.min(step.depth, 6) * 18}px`;
  return element;
}

function show(event) {
  if (event.type === "status") return;
  if (event.prompt_id !== run) {
    [run, steps] = [event.prompt_id, []];
    cards.replaceChildren();
    unfinished.clear();
  }
  const key = `${event.node} ${event.item}`;
  const open = unfinished.get(key);
  if (event.type === "streamed") {
    open?.children[2].append(event.reasoning);
    open?.children[3].append(event.text);
    return;
  }
  const made = card(event);
  if (open) open.replaceWith(made);
  else cards.append(made);
  unfinished.delete(key);
  if (event.type === "asking") unfinished.set(key, made);
  else steps.push(event);
}

function showRecording() {
  replayBar.replaceChildren();
  if (!recording()) return;
  replayBar.append(
    make(".text", t("This workflow holds a recorded run. Replaying it runs nothing.")),
    make(
      ".bar",
      button("Replay", () => replay(status), status, "button.primary"),
      button("Remove recording", forget),
    ),
  );
}

app.registerExtension({
  name: "ToolLoop.trace",

  async setup() {
    cards.dataset.empty = t("Run a workflow with an LLM or an Agent, and each step appears here.");
    const bar = make(
      ".bar",
      make("h2", t("Trace")),
      button("Export", () => download("trace.json", { version: TRACE_VERSION, steps })),
      button("Record", record, status),
      button("Settings", () => app.extensionManager.command.execute("ToolLoop.Settings")),
    );
    addSidebar("toolloop-trace", "pi-sitemap", t("Trace"), make(".ui.panel", bar, replayBar, status, cards));
    whenRecordingChanges(showRecording);
    // The same events may be on their way by both roads.
    const early = [];
    let take = (event) => early.push(event);
    onEvent((event) => take(event));
    const kept = (await ask("trace")).steps;
    const known = kept.at(-1)?.serial ?? 0;
    [...kept, ...early.filter((event) => event.serial > known)].forEach(show);
    take = (event) => following(cards, () => show(event));
  },

  afterConfigureGraph() {
    showRecording();
    const sidebar = app.extensionManager.sidebarTab;
    if (recording() && sidebar) sidebar.activeSidebarTabId = "toolloop-trace";
  },
});
