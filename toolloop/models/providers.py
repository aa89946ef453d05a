"""Where models are served. A vendor is one row."""

from dataclasses import dataclass

from ..errors import ToolLoopError
from ..network import origin
from ..settings import Settings
from .ollama import Ollama
from .openai_chat import LmStudio, OpenAiChat
from .server import ServedModel, Server


@dataclass(frozen=True)
class Provider:
    wire: type[ServedModel]
    url: str
    key_variable: str = ""


PROVIDERS = {
    "ollama": Provider(Ollama, "http://127.0.0.1:11434"),
    "openai-compatible": Provider(OpenAiChat, ""),
    "lm-studio": Provider(LmStudio, "http://127.0.0.1:1234/v1"),
    "llama.cpp": Provider(OpenAiChat, "http://127.0.0.1:8080/v1"),
    "openai": Provider(OpenAiChat, "https://api.openai.com/v1", "OPENAI_API_KEY"),
}
_KEY_VARIABLES = {origin(row.url): row.key_variable for row in PROVIDERS.values() if row.key_variable}


def api_model(
    provider: str,
    model: str,
    base_url: str = "",
    *,
    context_size: int = 0,
    parallel: int = 8,
    settings: Settings | None = None,
) -> ServedModel:
    """A key goes by the origin of the address alone, whichever provider is named."""
    if provider not in PROVIDERS:
        raise ToolLoopError(f"There is no provider '{provider}'. Choose from {', '.join(PROVIDERS)}.")
    row = PROVIDERS[provider]
    url = base_url.strip().rstrip("/") or row.url
    if not url:
        raise ToolLoopError(f"{provider} needs a base_url, such as http://127.0.0.1:8000/v1.")
    if not model.strip():
        raise ToolLoopError("No model is named. Type its name into 'model', as the server lists it.")
    url = url if "://" in url else f"http://{url}"
    url = url.removesuffix("/chat/completions")
    if row.wire is Ollama:
        url = url.removesuffix("/api/chat").removesuffix("/v1")
    server = Server(url, settings or Settings(), _KEY_VARIABLES)
    if row.wire is Ollama:
        return Ollama(server, model.strip(), parallel, context_size)
    return row.wire(server, model.strip(), parallel)
