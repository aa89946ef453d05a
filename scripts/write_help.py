"""Writes each node's help pages, its Chinese names and docs/nodes.md, from the nodes' own tooltips."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from .comfyui import comfyui, inside
from .examples import EXAMPLES
from .graphs import Json
from .processes import open_directly
from .provision import PACK, private_comfyui

CHINESE: dict[str, str] = json.loads((PACK / "web" / "zh.json").read_text("utf-8"))
HEADING = "# Nodes\n\nWritten by `python -m scripts.write_help` from the nodes' own tooltips.\n"


def _inputs(node: Json) -> Json:
    declared = node["input"].get("required", {}) | node["input"].get("optional", {})
    return {name: options for name, (_, options) in declared.items()}


def _default(options: Json) -> str:
    value = str(options.get("default", ""))
    return f"`{value}`" if 0 < len(value) < 45 and "\n" not in value else ""


def _page(node: Json, t: Callable[[str], str], level: str = "#") -> str:
    lines = [f"{level} {t(node['display_name'])}", "", t(node["description"]), ""]
    if inputs := _inputs(node):
        lines += [f"| {t('Inputs')} | {t('Default')} | {t('Meaning')} |", "|---|---|---|"]
        lines += [
            *(f"| `{name}` | {_default(each)} | {t(each['tooltip'])} |" for name, each in inputs.items()),
            "",
        ]
    outputs = zip(node["output_name"], node["output_tooltips"], strict=True)
    lines += [
        f"| {t('Outputs')} | {t('Meaning')} |",
        "|---|---|",
        *(f"| `{a}` | {t(b)} |" for a, b in outputs),
    ]
    shown_in = [name for name, build in EXAMPLES.items() if node["name"] in build().class_types]
    return "\n".join([*lines, "", f"{t('In the template browser')}: {', '.join(shown_in[:3])}", ""])


def _translated(node: Json) -> Json:
    """Inputs keep their English names, which errors and the docs use."""
    return {
        "display_name": CHINESE[node["display_name"]],
        "description": CHINESE[node["description"]],
        "inputs": {name: {"tooltip": CHINESE[each["tooltip"]]} for name, each in _inputs(node).items()},
        "outputs": {slot: {"tooltip": CHINESE[tip]} for slot, tip in enumerate(node["output_tooltips"])},
    }


def help_files(object_info: Json) -> dict[str, str]:
    nodes = {
        key: node
        for key, node in object_info.items()
        if key.startswith("ToolLoop_") and not node.get("dev_only")
    }
    setting = {"ToolLoop_Settings_Open": {"name": CHINESE["Keys, servers and folders"]}}
    locale = {
        "nodeDefs": {key: _translated(node) for key, node in nodes.items()},
        "commands": {"ToolLoop_Settings": {"label": CHINESE["ToolLoop settings"]}},
        "settings": setting,
    }
    files = {
        f"locales/zh/{name}.json": json.dumps(each, ensure_ascii=False) + "\n"
        for name, each in locale.items()
    }
    files["docs/nodes.md"] = "\n".join([HEADING, *(_page(node, str, "##") for node in nodes.values())])
    for key, node in nodes.items():
        files |= {
            f"web/docs/{key}.md": _page(node, str),
            f"web/docs/{key}/zh.md": _page(node, CHINESE.__getitem__),
        }
    return files


def main() -> None:
    python, source = private_comfyui()
    with tempfile.TemporaryDirectory() as folder:
        command = [python, source / "main.py", "--cpu", *inside(Path(folder))]
        with (
            comfyui(command, log=Path(folder, "log")) as (url, _),
            open_directly(f"{url}/object_info") as reply,
        ):
            files = help_files(json.load(reply))
    for name, text in files.items():
        (PACK / name).parent.mkdir(parents=True, exist_ok=True)
        (PACK / name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
