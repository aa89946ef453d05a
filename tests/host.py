"""A real ComfyUI, as the tests use it."""

import contextlib
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx

from scripts.client import run_graph
from scripts.comfyui import comfyui, inside
from scripts.graphs import Graph
from scripts.provision import comfyui_source

TESTS = Path(__file__).parent
TIME_SERVER = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
VENDOR_KEY = "sk-vendor-0123456789"


@dataclass
class Host:
    url: str
    base: Path
    pid: int

    def request(self, method, path, **options):
        return httpx.request(method, self.url + path, trust_env=False, timeout=60, **options)

    def attempt(self, graph, on_event=None):
        return run_graph(self.url, graph.prompt, on_event, timeout=600)

    def run(self, graph, on_event=None):
        run = self.attempt(graph, on_event)
        assert not run.rejected, run.rejected
        assert not run.error, run.error["exception_message"] + "".join(run.error["traceback"][-4:])
        return run

    def fails(self, graph, node, *words):
        """The run fails on `node`, and its message names that node and holds `words`."""
        run = self.attempt(graph)
        assert run.error, run.rejected or "it succeeded"
        message = run.error["exception_message"]
        for word in (f"(node {node.id})", *words):
            assert word in message, message
        assert run.error["node_id"] == node.id
        return run

    def unload_models(self):
        """Presses ComfyUI's button, which it acts on between two runs."""
        self.request("POST", "/free", json={"unload_models": True})
        for number in range(2):
            g = Graph()
            g.preview(g.host("PrimitiveInt", value=number))
            self.run(g)

    def log(self, label=None):
        """What the helper nodes logged since the last look."""
        entries = self.request("GET", "/test/log").json()
        return [value for name, value in entries if name == label] if label else entries

    def ask(self, route, **fields):
        """One of the pack's own routes."""
        response = self.request("POST", f"/toolloop/{route}", json=fields)
        assert response.is_success, response.text
        return response.json()

    def save_settings(self, **settings):
        self.settings_file.parent.mkdir(parents=True, exist_ok=True)
        self.settings_file.write_text(json.dumps(settings), "utf-8")

    def save_mcp_servers(self, **servers):
        self.settings_file.parent.mkdir(parents=True, exist_ok=True)
        self.settings_file.with_name("mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-8")

    @property
    def settings_file(self):
        return self.base / "user" / "__toolloop" / "settings.json"


@contextlib.contextmanager
def running_comfyui(base, version, *flags, on_gpu=False):
    shutil.copytree(TESTS / "helper_nodes", base / "custom_nodes" / "helper_nodes", dirs_exist_ok=True)
    main = comfyui_source(Path(sys.executable), version) / "main.py"
    command = [sys.executable, main, *([] if on_gpu else ["--cpu"]), *inside(base), *flags]
    with comfyui(command, log=base / "log.txt", environment={"OPENAI_API_KEY": VENDOR_KEY}) as (url, process):
        yield Host(url, base, process.pid)
