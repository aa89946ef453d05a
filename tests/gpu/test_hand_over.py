"""Local Model and ComfyUI's real sampler on one NVIDIA GPU. Only sizes matter, so weights are random."""

import itertools
import json

import pytest

from scripts.graphs import Graph
from scripts.provision import COMFYUI_VERSION

from ..host import running_comfyui
from ..real.test_sampler import fresh_numbers, sample

pytestmark = pytest.mark.gpu
WEIGHTS_GB = 3.4


@pytest.fixture(scope="module")
def gpu_comfy(tmp_path_factory):
    import torch
    import transformers

    base = tmp_path_factory.mktemp("gpu")
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 24}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **sizes)
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(config).bfloat16().cpu()
    torch.cuda.empty_cache()
    for name, part in itertools.product(("writer", "judge"), (model, tokenizer)):
        part.save_pretrained(base / "models" / "LLM" / name)
    with running_comfyui(base, COMFYUI_VERSION, on_gpu=True) as host:
        yield host


@pytest.fixture
def comfy(gpu_comfy):
    leave_free(gpu_comfy, 0)
    gpu_comfy.unload_models()
    look(gpu_comfy)
    return gpu_comfy


def look(comfy):
    return comfy.request("GET", "/test/gpu").json()


def leave_free(comfy, gigabytes):
    comfy.request("POST", "/test/gpu", json=gigabytes).raise_for_status()


def think(g, name="writer", prompt="Hello", **inputs):
    inputs = {"temperature": 0, "max_tokens": 16, "seed": next(fresh_numbers)} | inputs
    return g.add("LLM", model=g.add("LocalModel", model=name), prompt=prompt, **inputs)[1]


def test_the_sampler_gets_the_whole_gpu_and_the_model_comes_back(comfy):
    g = Graph()
    answer = g.preview(think(g, prompt=sample(g, think(g)), output_schema="mood: calm | wild"))
    assert json.loads(comfy.run(g).shown(answer)[0])["mood"] in ("calm", "wild")
    seen = look(comfy)
    assert [step["language_models"] for step in seen["while_sampling"]] == [0, 0]
    assert max(step["held_gb"] for step in seen["while_sampling"]) < WEIGHTS_GB
    assert seen["language_models"] == 1


def test_the_sampler_makes_room_on_a_small_card(comfy):
    leave_free(comfy, 5)
    g = Graph()
    g.preview(think(g, prompt=sample(g, think(g))))
    comfy.run(g)
    seen = look(comfy)
    assert seen["language_models"] == 1
    assert seen["sampler_gb"] < seen["while_sampling"][0]["sampler_gb"]


@pytest.mark.parametrize(("free", "staying"), [(5, 1), (12, 2)])
def test_two_models_take_turns_only_if_they_do_not_fit_together(comfy, free, staying):
    leave_free(comfy, free)
    g = Graph()
    g.preview(think(g, "writer", think(g, "judge", think(g, "writer"))))
    comfy.run(g)
    assert look(comfy)["language_models"] == staying


def test_a_model_that_is_too_large_says_so_and_leaves_nothing_behind(comfy):
    leave_free(comfy, 2)
    g = Graph()
    g.preview(think(g))
    message = comfy.attempt(g).error["exception_message"]
    assert look(comfy)["held_gb"] < 0.3
    assert "smaller model" in message
    leave_free(comfy, 0)
    comfy.run(g)


def test_the_unload_button_frees_it_all_after_a_cancel(comfy):
    g = Graph()
    g.preview(think(g, max_tokens=2000))

    def cancel(event):
        if event["data"].get("type") == "streamed":
            comfy.request("POST", "/interrupt")

    assert comfy.attempt(g, cancel).of_type("execution_interrupted")
    assert look(comfy)["held_gb"] > WEIGHTS_GB
    comfy.unload_models()
    assert look(comfy)["held_gb"] < 0.3
