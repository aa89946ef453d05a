// A run stored in the workflow. A replay happens in the page alone, so it needs no model, key or tool.
import { app } from "../../../scripts/app.js";
import { make } from "./dom.js";
import { ask, nodeAt, publish } from "./host.js";
import { t } from "./strings.js";

const VERSION = 1;
const PAUSE_MS = 500;
const PIECES = 12;
let onChange;
let playing;
let lit;

export const whenRecordingChanges = (listener) => (onChange = listener);
export const recording = () => app.rootGraph?.extra?.toolloop_recording;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A checksum for each node, so that text which was edited out since is not shared. Seeds change by themselves.
function marksOf(prompt) {
  const marks = Object.entries(prompt).map(([id, { class_type, inputs }]) => {
    const kept = Object.keys(inputs).filter((name) => !/seed$|^preview/.test(name));
    const text = JSON.stringify([class_type, kept.toSorted().map((name) => [name, inputs[name]])]);
    return [id, [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.codePointAt(0)) | 0, 0)];
  });
  return Object.fromEntries(marks);
}

async function changedSince(marks) {
  const now = marksOf((await app.graphToPrompt()).output);
  const ids = Object.keys({ ...now, ...marks }).filter((id) => now[id] !== marks[id]);
  return ids.map((id) => nodeAt(id)?.title ?? `#${id}`).join(", ");
}

function store(value) {
  app.rootGraph.extra.toolloop_recording = value;
  app.extensionManager.workflow.activeWorkflow?.changeTracker?.checkState();
  onChange();
}

export const forget = () => store(undefined);

export async function record() {
  const { prompt, steps } = await ask("trace");
  const marks = marksOf(prompt);
  if (steps.length === 0 || (await changedSince(marks))) {
    throw new Error(t("The last run was not of the workflow as it stands. Run it, then record."));
  }
  const shown = Object.entries(app.nodeOutputs).filter(([id, output]) => id in marks && output?.text);
  store({
    version: VERSION,
    marks,
    steps: steps.map((step) => Object.assign(step, { request: undefined, prompt_id: undefined })),
    previews: Object.fromEntries(shown.map(([id, output]) => [id, output.text])),
  });
}

// A replay sends none of ComfyUI's own events: newer frontends would take it for a job that never ends.
function light(node) {
  lit?.classList.remove("toolloop-lit");
  lit = nodeAt(node)?.widgets?.find((widget) => widget.name === "toolloop_live")?.element;
  lit?.classList.add("toolloop-lit");
}

export async function replay(status) {
  const played = recording();
  if (played.version !== VERSION)
    throw new Error(t("A newer ToolLoop made this recording. Update the pack."));
  const changed = await changedSince(played.marks);
  if (changed)
    status.append(make(".failed", t("The graph no longer matches the recording. Changed: {}", changed)));
  const prompt_id = (playing = `replay ${Date.now()}`);
  const goesOn = () => playing === prompt_id && recording() === played;
  const send = (step) => goesOn() && publish({ ...step, prompt_id, replay: true, request: undefined });
  const play = async (step) => {
    light(step.node);
    if (step.type !== "result") {
      const { node, title, item, depth, mode, text } = step;
      send({ node, title, item, depth, mode, type: "asking", step: step.step });
      const length = Math.ceil(text.length / PIECES);
      for (let start = 0; start < text.length; start += length) {
        send({ node, item, type: "streamed", text: text.slice(start, start + length), reasoning: "" });
        await pause(PAUSE_MS / PIECES); // oxlint-disable-line no-await-in-loop
      }
    }
    send(step);
    await pause(PAUSE_MS);
  };
  try {
    await played.steps.reduce((before, step) => before.then(() => goesOn() && play(step)), Promise.resolve());
  } finally {
    light();
  }
  for (const [node, texts] of goesOn() ? Object.entries(played.previews) : []) {
    const output = { text: [`[${t("Replay")}] ${[texts].flat().join("\n")}`] };
    app.nodeOutputs = { ...app.nodeOutputs, [node]: output };
    nodeAt(node)?.onExecuted?.(output);
  }
}
