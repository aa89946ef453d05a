"""Real models, in process."""

import json
import re

import pytest
from huggingface_hub import snapshot_download
from PIL import Image

import toolloop
from scripts.examples.basics import starter_loop
from scripts.examples.layout import VIEWER, WRITER
from scripts.graphs import Graph
from toolloop import Chat, Options, Sampling, answer_schema
from toolloop.errors import RunEnded

from ..canvas.wired import live

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_starter_graph_calls_the_calculator_and_uses_its_result(comfy):
    g = starter_loop()
    inspect = g.preview(g.add("Inspect", chat=g.titled("Observe: Loop End")[1]))
    run = comfy.run(g)
    assert [(each["name"], each["text"]) for each in live(run, "result")] == [("calculator", "1032192")]
    assert re.search(r"\b1032192\b", run.shown(g.titled("Answer"))[0].replace(",", ""))
    assert live(run, "streamed")
    assert run.shown(inspect)[0].startswith("<|im_start|>")


@pytest.mark.full
def test_the_model_calls_a_branch_of_image_nodes(comfy):
    g = Graph()
    width, height = (
        g.add("Argument", name=name, description="In pixels.", max="512") for name in ("width", "height")
    )
    image = g.host(
        "ImageInvert", image=g.host("EmptyImage", width=width, height=height, batch_size=1, color=0)
    )
    save = g.host("SaveImage", images=image, filename_prefix="blank")
    tool = g.add("GraphTool", name="make_canvas", description="Make a blank image.", result=image)
    agent = g.add("Agent", model=g.add("LocalModel", model=WRITER), temperature=0, tools=[tool])
    g.preview(agent)

    def saved_size(run):
        [saved] = run.shown(save, "images")
        return Image.open(comfy.base / "output" / saved["filename"]).size

    g.set(agent, prompt="Make a blank image, 320 pixels wide and 200 high.")
    assert saved_size(comfy.run(g)) == (320, 200)
    # Without the grammar, the model is free to go out of range.
    g.prompt[agent.id]["class_type"] = "ToolLoop_LLM"
    g.preview(g.add("RunTools", chat=agent)[1])
    g.set(agent, prompt="Make a blank image, 600 pixels wide and 100 high.", constrained_decoding="off")
    run = comfy.run(g)
    assert "600 is greater than the maximum of 512" in live(run, "reply")[0]["notes"][0]
    assert saved_size(run)[0] <= 512


def test_cancel_stops_generation_and_the_next_run_works(comfy):
    g = Graph()
    llm = g.add(
        "LLM", model=g.add("LocalModel", model=TINY), prompt="Write a very long story.", temperature=0
    )
    answer = g.preview(llm[1])

    def cancel(event):
        if event["data"].get("type") == "streamed":
            comfy.request("POST", "/interrupt")

    assert comfy.attempt(g, cancel).of_type("execution_interrupted")
    g.set(llm, prompt="What is the capital of France?", max_tokens=12)
    assert "Paris" in comfy.run(g).shown(answer)[0]


def test_a_folder_under_models_llm_is_loaded_once_and_obeys_the_unload_button(comfy):
    (comfy.base / "models" / "LLM").mkdir(parents=True)
    weights = snapshot_download(TINY, allow_patterns=["*.json", "*.safetensors"], ignore_patterns=["*/*"])
    (comfy.base / "models" / "LLM" / "我的 model").symlink_to(weights)
    g = Graph()
    llm = g.add("LLM", model=g.add("LocalModel", model="我的 model"), prompt="Hi", max_tokens=2)
    g.preview(llm[1])

    def loads(seed):
        g.set(llm, seed=seed)
        return sum(each["text"].startswith("Loading") for each in live(comfy.run(g), "status"))

    assert [loads(1), loads(2)] == [1, 0]
    comfy.unload_models()
    assert loads(3) == 1


def test_a_text_model_refuses_an_image(comfy):
    g = Graph()
    image = g.host("EmptyImage", width=8, height=8, batch_size=1, color=0)
    llm = g.add("LLM", model=g.add("LocalModel", model=TINY), prompt="Describe it.", images=image)
    g.preview(llm[1])
    comfy.fails(g, llm, "cannot see images")


@pytest.mark.full
def test_a_vision_model_captions_a_folder_across_a_cancel(comfy):
    colours = ["blue", "green", "red"]
    (folder := comfy.base / "input" / "colours").mkdir()
    for colour in colours:
        Image.new("RGB", (64, 64), colour).save(folder / f"{colour}.png")
    g = Graph()
    model = g.add("LocalModel", model=VIEWER)
    report = g.preview(
        g.add("CaptionFolder", model=model, folder="colours", prompt="What colour is it?", max_tokens=12)
    )

    def cancel(event):
        if event["data"].get("text", "").startswith("1 of 3"):
            comfy.request("POST", "/interrupt")

    assert comfy.attempt(g, cancel).of_type("execution_interrupted")
    assert comfy.run(g).shown(report) == ["2 written, 1 kept, 0 failed."]
    assert all(colour in (folder / f"{colour}.txt").read_text().lower() for colour in colours)


async def test_a_gpu_that_runs_out_of_memory_ends_the_run_with_a_remedy(monkeypatch):
    import torch

    def run_out(*_, **__):
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr("transformers.GenerationMixin.generate", run_out)
    with pytest.raises(RunEnded, match=r"weights take 0\.\d GB\. Choose a smaller model"):
        await toolloop.think(toolloop.open_turn(Chat(), "Hi"), toolloop.LocalModel(TINY))


async def test_the_grammar_holds_even_a_tiny_model_to_a_schema():
    options = Options(
        output_schema=answer_schema("mood: 平静 | 狂野, score: integer 3-4"), sampling=Sampling(1.5, seed=1)
    )
    chat = await toolloop.think(
        toolloop.open_turn(Chat(), "Tell me a joke."), toolloop.LocalModel(TINY), (), options
    )
    assert json.loads(chat.answer)["mood"] in ("平静", "狂野")
    assert chat.usage.requests == 1


@pytest.mark.parametrize("temperature", [0, 1])
async def test_the_kept_attention_cache_does_not_change_a_reply(temperature):
    model, options = toolloop.LocalModel(TINY), Options(sampling=Sampling(temperature, 8, seed=3))
    question = toolloop.open_turn(Chat(system="The password is plum."), "What is the password?")
    unrelated = toolloop.open_turn(Chat(), "Hello")
    answers = [
        (await toolloop.think(chat, model, (), options)).answer for chat in (unrelated, question, question)
    ]
    assert answers[1] == answers[2]
    assert re.search("plum|password", answers[2], re.IGNORECASE)
