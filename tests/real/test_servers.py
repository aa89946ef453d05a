"""Real Ollama and llama.cpp."""

import json
import re

import httpx
import pytest

import toolloop
from scripts import model_servers
from scripts.graphs import Graph
from toolloop import Chat, Options

from ..canvas.wired import live
from ..contract import CONTRACT, text_and_usage

QUESTION = "What is 8347 times 219?"


def on_ollama(ollama, name):
    g = Graph()
    return g, g.add("ApiModel", provider="ollama", model=name, base_url=ollama.url)


def calculating(ollama, name, toggle):
    g, model = on_ollama(ollama, ollama.model(name))
    tools = [g.add("CalculatorTool")]
    agent = g.add(
        "Agent", model=model, prompt=QUESTION, temperature=0, tools=tools, is_tools_in_sys_prompt=toggle
    )
    return g, agent, g.preview(agent)


def test_disable_is_refused_for_a_model_with_no_tool_template(comfy, ollama):
    g, agent, _ = calculating(ollama, "smollm2-360m", "disable")
    comfy.fails(g, agent, "Set is_tools_in_sys_prompt to enable or auto")


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "toggle", "first_mode"),
    [
        ("smollm2-1.7b", "enable", "prompt"),
        ("smollm2-1.7b", "auto", "prompt"),
        ("smollm2-1.7b-tools", "auto", "native"),  # Its native calls are shaky, so auto may fall back.
    ],
)
def test_the_tool_is_called_and_its_result_used(comfy, ollama, name, toggle, first_mode):
    g, _, answer = calculating(ollama, name, toggle)
    run = comfy.run(g)
    assert live(run, "result")[0]["text"] == "1827993"
    assert re.search(r"\b1827993\b", run.shown(answer)[0].replace(",", ""))
    assert live(run, "asking")[0]["mode"] == first_mode


def test_an_unknown_model(comfy, ollama):
    g, model = on_ollama(ollama, "no-such-model")
    llm = g.add("LLM", model=model, prompt="Hi")
    g.preview(llm[1])
    comfy.fails(g, llm, "no-such-model", "ollama pull")


@pytest.mark.parametrize("unload", ["auto", "never"])
def test_a_list_loads_the_model_once_and_it_leaves_before_the_image_nodes(comfy, ollama, unload):
    name = ollama.model("smollm2-360m")
    httpx.post(f"{ollama.url}/api/generate", json={"model": name, "keep_alive": 0}, trust_env=False)
    log = model_servers.HOME / "ollama.log"
    loads_before = log.read_text().count("runner --model")
    g, model = on_ollama(ollama, name)
    g.set(model, unload=unload)
    llm = g.add("LLM", model=model, prompt=g.host("ListOf", items=json.dumps(list("abcde"))), max_tokens=2)
    g.host("PreviewImage", images=g.host("AsksOllamaWhatIsLoaded", text=llm[1], url=ollama.url))
    comfy.log()
    comfy.run(g)
    assert [f"{name}:latest" in loaded for loaded in comfy.log("loaded")] == [unload == "never"] * 5
    assert log.read_text().count("runner --model") == loads_before + 1


@pytest.mark.full
def test_the_model_leaves_before_a_tools_branch_and_comes_back(comfy, ollama):
    name = ollama.model("smollm2-1.7b")
    g, model = on_ollama(ollama, name)
    image = g.host("AsksOllamaWhatIsLoaded", text=g.add("Argument", name="prompt"), url=ollama.url)
    tool = g.add("GraphTool", name="make_image", description="Make a picture.", result=image)
    agent = g.add(
        "Agent", model=model, prompt="Make a picture of a fox.", temperature=0, max_tokens=40, tools=[tool]
    )
    answer = g.preview(agent)
    comfy.log()
    assert comfy.run(g).shown(answer)
    assert [f"{name}:latest" in loaded for loaded in comfy.log("loaded")] == [False]


@pytest.mark.full
async def test_llama_cpp_which_drops_tools_without_a_word(llama_cpp):
    model, tools = toolloop.api_model("llama.cpp", "any", llama_cpp), [toolloop.calculator_tool()]
    with pytest.raises(toolloop.ToolLoopError, match="is_tools_in_sys_prompt"):
        await toolloop.think(
            toolloop.open_turn(Chat(), QUESTION), model, tools, Options(tools_in_prompt=False)
        )


@pytest.fixture(scope="module")
def llama_cpp(ollama):
    with model_servers.llama_server(ollama.weights("smollm2-360m")) as url:
        yield url


@pytest.mark.full
@pytest.mark.parametrize("clause", CONTRACT)
@pytest.mark.parametrize("provider", ["ollama", "llama.cpp"])
async def test_contract(ollama, llama_cpp, provider, clause):
    url = ollama.url if provider == "ollama" else llama_cpp
    await clause(toolloop.api_model(provider, ollama.model("smollm2-360m"), url), lambda *_: None)


@pytest.mark.full
@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_ollama_also_speaks_the_other_wire_formats(ollama, provider):
    model = toolloop.api_model(provider, ollama.model("smollm2-360m"), ollama.url)
    await text_and_usage(model, lambda *_: None)
    assert "smollm2-360m:latest" in await model.names()
