"""Where the model comes from."""

from typing import Any

from ..toolloop import LocalModel as InProcessModel
from ..toolloop import ToolLoopError, api_model
from ..toolloop.models.providers import PROVIDERS
from .host import folders, vram
from .host.node import Here, Node
from .sockets import ModelSocket
from .widgets import choice, integer, line

MODEL_OUTPUT = ModelSocket.Output("model", tooltip="For LLM or Agent.")


class ApiModel(Node):
    """A model on a server: Ollama, LM Studio, llama.cpp, OpenAI, or any other that is OpenAI-style."""

    title, group = "API Model", "models"
    inputs = [
        choice("provider", "The kind of server. Its key is never part of a workflow.", PROVIDERS),
        line("model", "The model's name, as the server lists it."),
        line("base_url", "The server's address. Empty: the provider's usual one."),
        integer(
            "context_size",
            "Ollama's window, in tokens. 0: chosen once, and grown only when needed.",
            0,
            0,
            2**24,
            advanced=True,
        ),
        choice(
            "unload",
            "auto: a local Ollama or LM Studio frees the GPU before image nodes run. never: it stays loaded.",
            ["auto", "never"],
        ),
        integer(
            "parallel", "The most requests in flight at once, for lists and folders.", 8, 1, 64, advanced=True
        ),
    ]
    outputs = [MODEL_OUTPUT]

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> str:
        return folders.settings_revision()

    @staticmethod
    async def run(
        here: Here, /, provider: str, model: str, base_url: str, unload: str, **limits: int
    ) -> tuple[Any, ...]:
        served = api_model(provider, model, base_url, settings=folders.settings(), **limits)
        return (vram.SharingGpu(served, yields=unload == "auto"),)


class LocalModel(Node):
    """A model that runs inside ComfyUI, with no key and no server. It is downloaded on first use."""

    title, group = "Local Model", "models"
    inputs = [
        line(
            "model",
            "A Hugging Face id, or the name of a folder under ComfyUI's models/LLM.",
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        )
    ]
    outputs = [MODEL_OUTPUT]

    @staticmethod
    async def run(here: Here, /, model: str) -> tuple[Any, ...]:
        name = model.strip().removeprefix("https://huggingface.co/").rstrip("/")
        if not name:
            raise ToolLoopError("No model is named. Give a Hugging Face id, or a folder under models/LLM.")
        local = InProcessModel(folders.local_model_folder(name) or name, vram.device())
        await local.traits()  # Loaded here, so that its progress and its errors show on this node.
        return (vram.SharingGpu(local),)


NODES = [ApiModel, LocalModel]
