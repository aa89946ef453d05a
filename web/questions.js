// What a run is waiting for: calls or a text to approve, or the model's question. It leaves Cancel in reach.
import { api } from "../../scripts/api.js";
import { app } from "../../scripts/app.js";
import { apart, button, field, make } from "./shared/dom.js";
import { ask } from "./shared/host.js";
import { t } from "./shared/strings.js";

const tray = apart(make(".ui.tray"));
const shown = new Map();

function editor(label, value) {
  return field("textarea", label, {
    value,
    rows: Math.min(12, value.split("\n").length + 1 + value.length / 80),
  });
}

// Text is edited as it is, and any other value as JSON.
function callForm({ name, arguments: given }, hasOthers) {
  const tick = Object.assign(make("input"), { type: "checkbox", checked: true, hidden: !hasOthers });
  const boxes = Object.entries(given).map(([key, value]) => {
    const isText = typeof value === "string";
    const box = editor(key, isText ? value : JSON.stringify(value));
    return { key, box, read: () => (isText ? box.value : JSON.parse(box.value)) };
  });
  return {
    element: make(
      ".form",
      make("label.bar", tick, make("strong", name)),
      ...boxes.map(({ key, box }) => make("label", key, box)),
    ),
    verdict: (allow, reason) =>
      allow && tick.checked
        ? { allow, arguments: Object.fromEntries(boxes.map(({ key, read }) => [key, read()])) }
        : { reason },
  };
}

function form({ id, calls, text, question }) {
  const status = make(".status");
  const answering = (label, answer, kind) =>
    button(label, () => ask("answer", { id, answer: answer() }), status, kind);
  const card = (title, fields, ...buttons) =>
    make(".question", make("h2", title), ...fields, status, make(".bar", ...buttons));
  if (calls) {
    const forms = calls.map((call) => callForm(call, calls.length > 1));
    const reason = field("input", "If you refuse, tell the model why");
    const verdicts = (allow) => () => forms.map((each) => each.verdict(allow, reason.value));
    const fields = [...forms.map((each) => each.element), reason];
    const buttons = [
      answering("Allow", verdicts(true), "button.primary"),
      answering("Refuse", verdicts(false)),
    ];
    return card(t("The model wants to use a tool"), fields, ...buttons);
  }
  if (question !== undefined) {
    const box = editor("Your answer", "");
    return card(
      t("The model asks"),
      [make(".text", question), box],
      answering("Send", () => box.value, "button.primary"),
    );
  }
  const box = editor("Check this text", text);
  return card(
    t("Check this text"),
    [box],
    answering("Allow", () => box.value, "button.primary"),
    answering("Refuse", () => null),
  );
}

let refreshing = Promise.resolve();

// One after another, so that an older list never lands last.
function refresh() {
  refreshing = refreshing.then(showOpenQuestions).catch(console.error);
}

async function showOpenQuestions() {
  const open = await ask("questions");
  for (const [id, element] of shown) {
    if (open.some((question) => question.id === id)) continue;
    element.remove();
    shown.delete(id);
  }
  for (const question of open.filter(({ id }) => !shown.has(id)))
    shown.set(question.id, tray.appendChild(form(question)));
}

app.registerExtension({
  name: "ToolLoop.questions",

  setup() {
    document.body.append(tray);
    api.addEventListener("toolloop.questions", refresh);
    api.addEventListener("reconnected", refresh);
    refresh();
  },
});
