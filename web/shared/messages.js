// OpenAI-style messages as chat bubbles.
import { make, pictures } from "./dom.js";

const MOST_SHOWN = 400;

function bubble({ role, content, tool_calls: calls = [] }) {
  const parts = Array.isArray(content) ? content : [{ text: content }];
  return make(
    { user: ".bubble.own", assistant: ".bubble" }[role] ?? ".bubble.note",
    pictures(parts.map((part) => part.image_url?.url ?? "")),
    make(".text", ...parts.map((part) => part.text)),
    ...calls.map((call) => make(".call", `${call.function.name} ${call.function.arguments}`)),
  );
}

export const bubbles = (messages) => messages.slice(-MOST_SHOWN).map(bubble);
