"""Where the model comes from."""

import contextlib
from typing import Any

from ..toolloop import LocalModel as InProcessModel
from ..toolloop import ToolLoopError, api_model
from ..toolloop.events import Status, report
from ..toolloop.knowledge.embedders import ApiEmbedder, LocalEmbedder
from ..toolloop.models.providers import PROVIDERS, providers, server_of
from ..toolloop.models.server import DEFAULT_TIMEOUT_SECONDS
from .host import folders, vram
from .host.http import route
from .host.node import Here, Node, SettingsNode
from .sockets import EmbedderSocket, ModelSocket
from .widgets import choice, integer, line

IN_PROCESS = "local"
MODEL_OUTPUT = ModelSocket.Output("model", tooltip="For LLM or Agent.")
BASE_URL = line("base_url", "The server's address. Empty: the provider's usual one.")
_PROVIDER = choice("provider", "The kind of server. Its key is never part of a workflow.", PROVIDERS)
_EMBEDDING_PROVIDER = choice("provider", "local runs inside ComfyUI, on the CPU.", [IN_PROCESS, *PROVIDERS])


def offer_own_providers() -> None:
    with contextlib.suppress(ToolLoopError):  # The node that reads the settings reports a mistake in them.
        _PROVIDER.options = list(providers(folders.settings()))
        _EMBEDDING_PROVIDER.options = [IN_PROCESS, *_PROVIDER.options]


@route("model-names")
async def _model_names(provider: str, base_url: str) -> list[str]:
    wire, server = server_of(provider, base_url, folders.settings())
    return await wire(server, "").names()


class _FromProvider(SettingsNode):
    @classmethod
    def validate_inputs(cls, provider: str | None = None) -> bool:
        return True  # Someone else's own provider fails at run time, with how to add it.


class ApiModel(_FromProvider):
    """A model on a server: Ollama, LM Studio, OpenAI, Anthropic, Gemini, DeepSeek and others."""

    title, group = "API Model", "models"
    inputs = [
        _PROVIDER,
        line("model", "The model's name, as the server lists it."),
        BASE_URL,
        integer(
            "context_size",
            "The model's window, in tokens. 0: the server's own. Ollama's is then grown only when needed.",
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
        integer(
            "timeout",
            "Seconds that the server may stay silent.",
            DEFAULT_TIMEOUT_SECONDS,
            1,
            86400,
            advanced=True,
        ),
    ]
    outputs = [MODEL_OUTPUT]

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
        local = InProcessModel(folders.local_model(model), vram.device())
        await local.traits()  # Loaded here, so that its progress and its errors show on this node.
        report(Status("Ready"))
        return (vram.SharingGpu(local),)


class Embedder(_FromProvider):
    """Lets Documents search by meaning as well as by keywords."""

    title, group = "Embedder", "models"
    inputs = [
        _EMBEDDING_PROVIDER,
        line(
            "model",
            "An embedding model. For local, a Hugging Face id or a folder under models/LLM.",
            "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        ),
        BASE_URL,
    ]
    outputs = [EmbedderSocket.Output("embedder", tooltip="For Documents.")]

    @staticmethod
    async def run(here: Here, /, provider: str, model: str, base_url: str) -> tuple[Any, ...]:
        if provider == IN_PROCESS:
            return (LocalEmbedder(folders.local_model(model)),)
        return (ApiEmbedder(provider, model, base_url, folders.settings()),)


NODES = [ApiModel, LocalModel, Embedder]
