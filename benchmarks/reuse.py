"""What a five-step run gains from keeping the attention cache, on Local Model and on Ollama."""

import asyncio
import os
import re
import time
from collections.abc import Iterator
from typing import Any

import toolloop
from scripts import model_servers
from scripts.provision import HOME
from toolloop import Call, Chat, Message, Model, Options, Reply, Result, Sampling
from toolloop.calling.composing import Composer, Lessons, Stance
from toolloop.calling.exchange import exchange
from toolloop.calling.formats import GENERAL
from toolloop.models.local.hardware import best_dtype

from .rig import Row, print_table
from .tasks import SHOP, Task

NAME = "smollm2-360m"
TOKENS = 24
ITEMS = ("easel", "brush", "canvas", "palette")


async def five_steps(model: Model) -> tuple[list[tuple[str, str]], float]:
    """Each step's request and reply. The calls between them are fixed, so that every run has five."""
    chat, steps = Chat((Message(f"Find the price of each: {', '.join(ITEMS)}."),)), []
    options, tools = Options(True, False, sampling=Sampling(0, TOKENS)), Task("", "", "", SHOP).tools
    await toolloop.think(toolloop.open_turn(Chat(), "Say OK."), model, (), options)  # Loading is not timed.
    started = time.perf_counter()
    for item in (*ITEMS, ""):
        composer = Composer(chat, model.name, tools, options, await model.traits(), Lessons(), GENERAL)
        got = await exchange(model, composer.request(Stance.FREE, ())[0])
        steps.append((got.sent, got.raw))
        call = Call("get_price", {"item": item})
        chat = chat.add(Reply("", (call,)), Result(call, str(len(item))))
    return steps, time.perf_counter() - started


def local() -> Iterator[Row]:
    import torch
    import transformers

    repository = model_servers.OLLAMA_MODELS[NAME][0]
    steps, ours = asyncio.run(five_steps(toolloop.LocalModel(repository)))
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(repository)
    model = transformers.AutoModelForCausalLM.from_pretrained(
        repository, dtype=best_dtype(torch.device("cpu"))
    )
    started, same = time.perf_counter(), 0
    for prompt, reply in steps:
        inputs = tokenizer(prompt, return_tensors="pt", add_special_tokens=False)
        tokens = model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS)[
            0, inputs["input_ids"].shape[1] :
        ]
        same += tokenizer.decode(tokens).removesuffix(tokenizer.eos_token) == reply
    plain = time.perf_counter() - started
    result = f"{ours:.1f} s against {plain:.1f} s ({plain / ours:.1f}×), {same} of 5 replies the same"
    yield "Five steps on Local Model, against plain transformers", result, "2×"


def ollama() -> Iterator[Row]:
    os.environ["OLLAMA_DEBUG"] = "1"  # Only its log says how much of a prompt it had cached.
    with model_servers.ollama() as server:
        asyncio.run(five_steps(toolloop.api_model("ollama", server.model(NAME), server.url)))
    counts = re.findall(r"prompt=(\d+) used=\d+ remaining=(\d+)", (HOME / "ollama.log").read_text())[-5:]
    yield (
        "The same on Ollama: tokens read of each prompt",
        ", ".join(f"{new} of {all}" for all, new in counts),
        "new ones only",
    )


if __name__ == "__main__":
    print_table(row for measure in (local, ollama) for row in measure())
