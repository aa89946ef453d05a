// Elements and dialogs. Text only ever goes in as text: it comes from models, tools and strangers.
import { t } from "./strings.js";

document.head.append(
  Object.assign(document.createElement("link"), {
    rel: "stylesheet",
    href: new URL("../style.css", import.meta.url),
  }),
);

/** `kind` is a tag and its classes, as in "p.note". */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.map((name) => `toolloop-${name}`));
  element.append(...children.filter(Boolean));
  return element;
}

export function field(kind, label, properties = {}) {
  return Object.assign(
    make(kind),
    { placeholder: t(label), ariaLabel: t(label), spellcheck: false },
    properties,
  );
}

/** If `action` fails, `status` shows why. */
export function button(label, action, status, kind = "button") {
  const element = make(kind, t(label));
  element.addEventListener("click", async () => {
    status?.replaceChildren();
    try {
      await action();
    } catch (error) {
      status?.replaceChildren(make(".failed", error.message));
    }
  });
  return element;
}

export function pictures(urls = []) {
  const own = urls.filter((url) => /^data:image\/(jpeg|png);base64,/.test(url)); // No other address is fetched.
  return own.length > 0 && make(".pictures", ...own.map((src) => Object.assign(make("img"), { src })));
}

/** Keys typed into ours must not reach the canvas, where they would delete nodes or queue a run. */
export function apart(element) {
  element.addEventListener("keydown", (event) => event.stopPropagation());
  return element;
}

export function dialog(title, ...children) {
  const element = apart(make("dialog.ui.dialog"));
  element.append(
    make(
      ".bar",
      make("h2", title),
      button("Close", () => element.close()),
    ),
    ...children,
  );
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/** Runs `change`, and stays at the end of `list` if that is where the reader was. */
export function following(list, change) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  change();
  if (atEnd) list.scrollTop = list.scrollHeight;
}

export function download(name, value) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(value, null, 2)], { type: "application/json" }));
  Object.assign(make("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function chooseFile(accept) {
  const input = Object.assign(make("input"), { type: "file", accept });
  input.click();
  return new Promise((resolve) => input.addEventListener("change", () => resolve(input.files[0])));
}
