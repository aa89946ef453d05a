import asyncio
import contextlib
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from scripts.processes import free_port
from scripts.provision import PACK
from toolloop import ToolLoopError
from toolloop.tools.mcp import mcp_tools

from .using import observed

SCRIPT = str(Path(__file__).parents[1] / "mcp_server.py")
OWN = {"command": sys.executable, "args": [SCRIPT], "env": {"TOKEN": "secret-0123456789"}}


@pytest.fixture
def config(tmp_path):
    def write(**servers):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-8-sig")
        return tmp_path / "mcp.json"

    return write


def call_in_a_new_run(file, name, timeout=60):
    async def run():
        return await observed(await mcp_tools(file, "Own", timeout=timeout), name)

    return asyncio.run(run())


def test_a_session_lasts_across_runs_and_comes_back_after_a_crash(config):
    file = config(own=OWN)
    first, second = (call_in_a_new_run(file, "process_id").text for _ in range(2))
    assert first == second
    assert call_in_a_new_run(file, "tell_token").text == "[key]"
    assert "no answer in 1 seconds" in call_in_a_new_run(file, "hang", 1).text
    assert call_in_a_new_run(file, "die").failed
    third = call_in_a_new_run(file, "process_id").text
    assert third.isdigit() and third != first
    psutil.Process(int(third)).kill()
    assert call_in_a_new_run(file, "process_id").text.isdigit()


def test_a_server_ends_with_the_program(config):
    code = (
        "import asyncio, pathlib, sys, toolloop; from toolloop.tools.mcp import mcp_tools;"
        "tools = asyncio.run(mcp_tools(pathlib.Path(sys.argv[1]), 'own'));"
        "print(asyncio.run(tools[0].call({}, toolloop.Chat())).text)"
    )
    server = int(
        subprocess.check_output([sys.executable, "-c", code, config(own=OWN)], cwd=PACK, timeout=120)
    )
    assert not psutil.pid_exists(server)


async def test_http_with_pages_and_a_filter(config):
    port = free_port()
    with subprocess.Popen([sys.executable, SCRIPT, str(port)]) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            file = config(web={"url": f"http://127.0.0.1:{port}/mcp"})
            assert len(await mcp_tools(file, "web")) == 4
            tools = await mcp_tools(file, "web", "Tell_*, process_id")
            assert [tool.name for tool in tools] == ["tell_token", "process_id"]
            assert (await observed(tools, "process_id")).text == str(process.pid)
            with pytest.raises(ToolLoopError, match="Its tools are: process_id, die"):
                await mcp_tools(file, "web", "nothing")
        finally:
            process.kill()


async def test_mistakes_name_their_remedy(config, monkeypatch):
    file = config(gone={"command": "no-such-program"}, empty={})
    for name, words in (
        ("gone", "Install that program"),
        ("empty", "needs a command"),
        ("other", "Yours are: gone, empty"),
    ):
        with pytest.raises(ToolLoopError, match=words):
            await mcp_tools(file, name)
    monkeypatch.setitem(sys.modules, "mcp.client.client", None)
    with pytest.raises(ToolLoopError, match='pip install "mcp'):
        await mcp_tools(file, "gone")
