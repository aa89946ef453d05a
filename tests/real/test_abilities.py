"""A real model with code, MCP, memory and documents."""

import re

import pytest

import toolloop
from scripts.examples import agents, knowledge
from scripts.examples.layout import WRITER
from scripts.graphs import Graph
from toolloop import Chat, Message, Options, Reply, Sampling
from toolloop.knowledge.embedders import LocalEmbedder

from ..canvas.wired import live
from ..host import TIME_SERVER, running_comfyui

pytestmark = pytest.mark.full


def answer(comfy, g):
    run = comfy.run(g)
    return run.shown(g.titled("Answer"))[0], [each["text"] for each in live(run, "result")]


def test_python(comfy):
    said, results = answer(comfy, agents.python_sandbox())
    assert "22140" in said.replace(",", "") and "22140" in results[-1], (said, results)


def test_an_mcp_server(comfy):
    comfy.save_mcp_servers(time=TIME_SERVER)
    said, results = answer(comfy, agents.mcp_server())
    assert re.search(r"T\d\d(:\d\d)", results[-1])[1] in said, (said, results)


def test_documents(comfy):
    assert "230" in answer(comfy, knowledge.ask_my_documents())[0]


def test_a_knowledge_graph(comfy):
    said, results = answer(comfy, knowledge.ask_a_knowledge_graph())
    assert "Bergen" in said, (said, results)


def test_a_fact_is_recalled_after_a_restart_and_in_another_chat(tmp_path):
    def says(comfy, chat, message):
        g = Graph()
        inputs = {"chat": g.add("LoadMemory", name=chat), "tools": [g.add("MemoryTools")], "temperature": 0}
        agent = g.add(
            "Agent", model=g.add("LocalModel", model=WRITER), prompt=message, max_tokens=60, **inputs
        )
        g.preview(g.add("SaveMemory", chat=agent[1]), "Answer")
        return answer(comfy, g)

    with running_comfyui(tmp_path, "0.30.0") as comfy:
        says(comfy, "first", "Remember that my cat is called Miso.")
    with running_comfyui(tmp_path, "0.30.0") as comfy:
        assert "Miso" in str(comfy.ask("memory", name="first"))
        said, results = says(comfy, "second", "What is my cat called?")
        assert "Miso" in said, results


async def test_a_chat_of_200_turns_on_a_window_of_2048_tokens(ollama):
    model = toolloop.api_model("ollama", ollama.model("smollm2-360m"), ollama.url, context_size=2048)
    turns = ((Message(f"Please note the number {n}."), Reply(f"I have noted {n}.")) for n in range(200))
    chat = toolloop.open_turn(Chat(sum(turns, ())), "What is the capital of France?")
    reply = (await toolloop.think(chat, model, (), Options(sampling=Sampling(0, 20)))).last
    assert "Paris" in reply.text and "earlier turns" in reply.notes[0]


async def test_a_real_embedder_finds_by_meaning(tmp_path):
    for name, text in (("a", "Kittens sleep all day."), ("b", "The invoice is due in March.")):
        (tmp_path / f"{name}.txt").write_text(text)
    embedder = LocalEmbedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    documents = await toolloop.Documents.open(tmp_path, tmp_path / ".index", embedder)
    assert [(await documents.search(query))[0].file for query in ("小猫", "账单")] == ["a.txt", "b.txt"]
