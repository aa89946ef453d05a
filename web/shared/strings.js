// The page's words, in English or Chinese.
import { app } from "../../../scripts/app.js";

const CHINESE = await (await fetch(new URL("../zh.json", import.meta.url))).json();

/** Each {} in the text takes one of `values`. */
export function t(text, ...values) {
  const isChinese = app.extensionManager?.setting.get("Comfy.Locale")?.startsWith("zh");
  return ((isChinese && CHINESE[text]) || text).replaceAll("{}", () => values.shift());
}

export function modeName(mode) {
  const names = {
    native: t("native tool calling"),
    prompt: t("tools in system prompt"),
    code: t("code actions"),
    "no tools": t("no tools"),
  };
  return names[mode] ?? "";
}

export function callText(call) {
  return call.name === "run_code" ? call.arguments.code : `${call.name} ${JSON.stringify(call.arguments)}`;
}
