"""Code, MCP, the web and files, on the canvas."""

import json
import shutil

import pytest

from scripts.scripted import call

from .test_graph_tool import painter, sizes
from .wired import echo, live, results

BOTH = pytest.mark.parametrize("kind", ["agent", "loop"])
EVERYTHING = ["--yes", "@modelcontextprotocol/server-everything", "stdio"]


@BOTH
def test_a_code_action_calls_a_calculator_and_then_a_graph_tool(host, server, g, kind):
    server.script(
        "```python\nmade = paint(calculator('6*7'))\ntry: check('bad')\nexcept Exception as e: print(e)\n```",
        "```python\nfinal_answer(made)\n```",
    )
    tool, save = painter(g)
    runner = g.runner(kind, action_format="code", tools=[g.add("CalculatorTool"), tool, echo(g, "check")])
    answer, out = g.preview(runner), g.host("PreviewImage", images=runner[2])
    run = host.run(g)
    assert run.shown(answer) == ["image_1"]
    assert sizes(host, run.shown(save, "images")) == sizes(host, run.shown(out, "images")) == [(42, 16)]
    assert "that is bad" in json.dumps(server.requests[1])


@BOTH
def test_a_made_tool_is_used_in_a_later_step_and_a_later_run(host, server, g, kind):
    name = f"twice_{kind}"
    server.script(
        call("make_tool", code=f"def {name}(n: int): return n * 2", example=f"{name}(1)"),
        call(name, n=4),
        "8.",
    )
    g.preview(g.runner(kind, tools=[g.add("ToolMaker", keep_as=server.url)]))
    assert live(host.run(g), "result")[1]["text"] == "8"
    server.script(call(name, n=5), "10.")
    assert live(host.run(g), "result")[0]["text"] == "10"


def test_runaway_code_is_an_observation_and_comfyui_stays_up(host, server, g):
    runaway = (
        "while True: pass",
        "x = [0]\nwhile True: x += x",
        "while True: print('a' * 999)",
        "open('main.py')",
    )
    server.script(
        *(call("run_python", code=code) for code in runaway), call("fit_size", width=3, height=2), "Done."
    )
    g.preview(g.agent(tools=[g.add("PythonTool", timeout=1), g.add("FunctionTool")]))
    assert [each["failed"] or each["text"] for each in live(host.run(g), "result")] == [True] * 4 + [
        "1280 x 832"
    ]


def test_an_mcp_servers_image_comes_out_of_images(host, server, g):
    host.save_mcp_servers(everything={"command": shutil.which("npx"), "args": EVERYTHING})
    tools = g.add("McpTools", server="everything", only="*tiny*image", timeout=300)
    server.reply = lambda body: "There." if results(body) else call(body["tools"][0]["function"]["name"])
    out = g.host("PreviewImage", images=g.agent(tools=[tools])[2])
    assert len(host.run(g).shown(out, "images")) == 1


def test_a_workflow_cannot_name_a_program(host, g):
    tools = g.add("McpTools", server="python -c 1")
    g.preview(g.agent(tools=[tools]))
    host.fails(g, tools, "no MCP server called", "mcp.json")


def test_web_tools_reach_a_private_address_only_once_the_user_allows_it(host, server, g):
    server.pages["/page"] = {"colour": "amber"}
    both = [call("fetch_page", url=f"{server.url}/page"), call("look", name="page"), "Done."]
    g.preview(
        g.agent(tools=[g.add("FetchTool"), g.add("HttpTool", name="look", url=f"{server.url}/{{name}}")])
    )
    server.script(*both)
    assert all("private address" in each["text"] for each in live(host.run(g), "result"))
    assert "/page" not in [request.path for request in server.seen]
    host.save_settings(private_addresses=[server.url])
    server.script(*both)
    assert [each["text"] for each in live(host.run(g), "result")] == ['{"colour": "amber"}'] * 2


def test_file_tools_work_in_an_allowed_folder_only(host, server, g):
    server.script(call("write_file", path="a.md", text="画"), "Done.")
    tools = g.add("FileTools", folder="notes", access="read and write")
    g.preview(g.agent(tools=[tools]))
    host.run(g)
    assert (host.base / "input" / "notes" / "a.md").read_text("utf-8") == "画"
    g.set(tools, folder="../user")
    host.fails(g, tools, "outside")


def test_evaluate(host, server, g):
    server.reply = lambda body: "1827993" if len(body["messages"]) > 2 else call("calculator", expression="1")
    (host.base / "input" / "cases.csv").write_bytes("问题;工具;答案\n算一算;calculator;1827993".encode("gbk"))
    scores = g.add("Evaluate", models=[g.model], tools=[g.add("CalculatorTool")], file="cases.csv")
    g.set(scores, systems="Be brief.\n---\nBe kind.", modes="Enable， disable")
    table, chart = g.preview(scores), g.host("PreviewImage", images=scores[1])
    run = host.run(g)
    assert "| m, persona 2, enable | 1 of 1 | 1 of 1 | 1 of 1 | 0 | 32 |" in run.shown(table)[0]
    assert run.shown(chart, "images") and live(run, "status")[-1]["text"].startswith("4 of 4")
    assert "算一算" in max((host.base / "output").glob("ToolLoop_evaluation_*.csv")).read_text("utf-8-sig")
