"""Keeps what this version's users can store, for every later version to open. Run it at each release."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from scripts.browser import page_of
from scripts.provision import COMFYUI_VERSION, PACK
from scripts.scripted import Say, call, scripted_server

from ..canvas.wired import Wired, results
from ..host import running_comfyui
from ..page.driving import RUN, USE_SERVER, load, open_panel, press, queued

FROZEN = Path(__file__).parent
NAME = "冻结 frozen"
KEY = "sk-frozen-0123456789"
TRIPLE = 'def triple(n: int):\n    """Triples."""\n    return 3 * n'
SETTINGS = {
    "version": 1,
    "keys": {"https://api.deepseek.com": KEY},
    "tool_keys": {"https://example.org": KEY},
    "allowed_servers": ["http://192.0.2.1:8000"],
    "allowed_folders": ["/datasets"],
    "private_addresses": ["192.0.2.0/24"],
    "providers": {"office": {"url": "http://192.0.2.2:8000/v1", "like": "ollama"}},
    "searxng_url": "http://192.0.2.3:8080",
    "web_proxy": "http://192.0.2.4:7890",
}


def signatures(comfy):
    """Each node's inputs and outputs, in the order that workflows save them by."""

    def described(node):
        inputs = [
            {"name": name, "type": kind, "required": group == "required"}
            | {key: options[key] for key in ("options", "default", "min", "max") if key in options}
            for group, names in node["input_order"].items()
            if group != "hidden"
            for name in names
            for kind, options in [node["input"][group][name]]
        ]
        outputs = zip(node["output_name"], node["output"], node["output_is_list"], strict=True)
        return {"inputs": inputs, "outputs": list(map(list, outputs))}

    nodes = comfy.request("GET", "/object_info").json()
    return {
        name: described(node)
        for name, node in nodes.items()
        if name.startswith("ToolLoop_") and node["category"] != "ToolLoop/internal"
    }


def agent_with_every_store(server, **inputs):
    g = Wired(server)
    memory = g.add("LoadMemory", name=NAME, summarizer=g.model, keep_turns=1)
    tools = [g.add("MemoryTools", name=NAME), g.add("ToolMaker", keep_as=NAME)]
    if inputs.pop("with_image", False):
        inputs["images"] = g.host("EmptyImage", width=8, height=8, batch_size=1, color=0xFF0000)
    g.add("SaveMemory", chat=g.agent(chat=memory, tools=tools, **inputs)[1])
    return g


def _fill_stores(comfy, server):
    server.reply = lambda body: "Ink was discussed." if "tools" not in body else "Yes."
    for number in range(3):
        comfy.run(agent_with_every_store(server, prompt=f"Turn {number}", system="Be brief."))
    calls = [("remember", {"fact": "猫叫 Mochi."}), ("make_tool", {"code": TRIPLE, "example": "triple(1)"})]
    server.reply = lambda body: (
        "Ink was discussed."
        if "tools" not in body
        else "Noted."
        if results(body)
        else Say("Right.", [*calls, ("forget", {"fact": "dogs"})], "Hm.")
    )
    comfy.run(agent_with_every_store(server, prompt="Keep this.", with_image=True))


def _write(file, value):
    file.write_text(json.dumps(value, ensure_ascii=False) + "\n", "utf-8")


def _freeze_workflows(page, server, target):
    shutil.copytree(PACK / "workflows", target / "workflows", ignore=shutil.ignore_patterns("*.jpg"))
    prompts = {}
    for file in sorted((target / "workflows").iterdir()):
        load(page, file.stem)
        prompts[file.stem] = queued(page)
    _write(target / "prompts.json", prompts)

    server.script(call("calculator", expression="6*7"), "It is 42.")
    load(page, "starter-loop")
    page.evaluate(USE_SERVER, server.url)
    page.evaluate(RUN)
    press(open_panel(page, "trace"), "Record")
    page.wait_for_function("() => !!app.rootGraph.extra.toolloop_recording")
    _write(target / "recorded.json", page.evaluate("app.rootGraph.serialize()"))


def main():
    [version] = re.findall(r'^version = "(.*)"', (PACK / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
    target = FROZEN / version
    with (
        tempfile.TemporaryDirectory() as base,
        running_comfyui(Path(base), COMFYUI_VERSION) as comfy,
        scripted_server() as server,
    ):
        _fill_stores(comfy, server)
        shutil.copytree(comfy.settings_file.parent, target / "user")
        _write(target / "user" / "settings.json", SETTINGS)
        _write(target / "messages.json", comfy.ask("memory", name=NAME))
        _write(target / "signatures.json", signatures(comfy))
        with page_of(comfy.url) as page:
            _freeze_workflows(page, server, target)


if __name__ == "__main__":
    main()
