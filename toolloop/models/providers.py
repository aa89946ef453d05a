"""Where models are served. A vendor is one row."""

import contextlib
import os
import re
from dataclasses import dataclass, replace

from ..errors import ToolLoopError
from ..network import origin
from ..settings import Settings
from .anthropic import Anthropic
from .lm_studio import LmStudio
from .ollama import Ollama
from .openai_chat import OpenAiChat
from .openai_responses import OpenAiResponses
from .served import ServedModel
from .server import DEFAULT_TIMEOUT_SECONDS, Quirks, Server


@dataclass(frozen=True)
class Provider:
    wire: type[ServedModel]
    url: str = ""
    key_variable: str = ""
    quirks: Quirks = Quirks()
    url_variable: str = ""
    """For a vendor that gives each customer an address."""
    base_path: str = ""
    """Follows an address that is typed with no path."""

    @property
    def home(self) -> str:
        return self.url or os.environ.get(self.url_variable, "")


_BY_EFFORT = Quirks(thinking_on={"reasoning_effort": "medium"}, thinking_off={"reasoning_effort": "none"})
_OPENAI = replace(_BY_EFFORT, max_tokens="max_completion_tokens")
_ANTHROPIC = Quirks(key_header="x-api-key", headers={"anthropic-version": "2023-06-01"})
_GEMINI = replace(
    _BY_EFFORT,
    foreign_call={"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}},
)
_DEEPSEEK = Quirks(
    thinking_on={"thinking": {"type": "enabled"}},
    thinking_off={"thinking": {"type": "disabled"}},
    foreign_reply={"reasoning_content": ""},
)
_DASHSCOPE = Quirks(thinking_on={"enable_thinking": True}, thinking_off={"enable_thinking": False})
_OPENROUTER = Quirks(
    key_check="/key",
    thinking_on={"reasoning": {"enabled": True}},
    thinking_off={"reasoning": {"enabled": False}},
)
_GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
_DASHSCOPE_URL = "https://{}.aliyuncs.com/compatible-mode/v1"

PROVIDERS = {
    "ollama": Provider(Ollama, "http://127.0.0.1:11434"),
    "openai-compatible": Provider(OpenAiChat),
    "lm-studio": Provider(LmStudio, "http://127.0.0.1:1234/v1", base_path="/v1"),
    "llama.cpp": Provider(OpenAiChat, "http://127.0.0.1:8080/v1", base_path="/v1"),
    "vllm": Provider(OpenAiChat, "http://127.0.0.1:8000/v1", base_path="/v1"),
    "openai": Provider(
        OpenAiResponses, "https://api.openai.com/v1", "OPENAI_API_KEY", _OPENAI, base_path="/v1"
    ),
    "azure": Provider(
        OpenAiChat,
        "",
        "AZURE_OPENAI_API_KEY",
        replace(_OPENAI, key_header="api-key"),
        "AZURE_OPENAI_ENDPOINT",
        "/openai/v1",
    ),
    "anthropic": Provider(
        Anthropic, "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", _ANTHROPIC, base_path="/v1"
    ),
    "gemini": Provider(OpenAiChat, _GEMINI_URL, "GEMINI_API_KEY", _GEMINI),
    "deepseek": Provider(OpenAiChat, "https://api.deepseek.com", "DEEPSEEK_API_KEY", _DEEPSEEK),
    "dashscope": Provider(OpenAiChat, _DASHSCOPE_URL.format("dashscope"), "DASHSCOPE_API_KEY", _DASHSCOPE),
    "dashscope-intl": Provider(
        OpenAiChat, _DASHSCOPE_URL.format("dashscope-intl"), "DASHSCOPE_API_KEY", _DASHSCOPE
    ),
    "openrouter": Provider(OpenAiChat, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", _OPENROUTER),
    "huggingface": Provider(OpenAiChat, "https://router.huggingface.co/v1", "HF_TOKEN", Quirks(key_check="")),
}


def providers(settings: Settings) -> dict[str, Provider]:
    """The presets, then the user's own."""
    own = {
        name: replace(PROVIDERS[row.like], url=row.url, key_variable="")
        for name, row in settings.providers.items()
    }
    return PROVIDERS | own


def server_of(
    provider: str, base_url: str, settings: Settings, timeout: float = DEFAULT_TIMEOUT_SECONDS
) -> tuple[type[ServedModel], Server]:
    """A key goes by the origin of the address alone, whichever provider is named."""
    if not (row := providers(settings).get(provider)):
        raise ToolLoopError(
            f"There is no provider '{provider}'. Add it in ToolLoop's settings, "
            f"or choose from {', '.join(providers(settings))}."
        )
    if not (url := (base_url.strip() or row.home).rstrip("/")):
        raise ToolLoopError(f"{provider} needs a base_url, such as http://127.0.0.1:8000/v1.")
    url = (
        (url if "://" in url else f"http://{url}")
        .removesuffix("/chat/completions")
        .removesuffix(row.wire.path)
    )
    if row.wire is Ollama:
        url = url.removesuffix("/v1")
    elif re.fullmatch(r"\w+://[^/]*", url):
        url += row.base_path
    vendor = _vendor_at(origin(url))
    quirks = vendor.quirks if vendor and provider == "openai-compatible" else row.quirks
    return row.wire, Server(url, settings, quirks, vendor.key_variable if vendor else "", timeout)


def _vendor_at(server: str) -> Provider | None:
    for row in PROVIDERS.values():
        with contextlib.suppress(ToolLoopError):
            if row.key_variable and origin(row.home) == server:
                return row
    return None


def api_model(
    provider: str,
    model: str,
    base_url: str = "",
    *,
    context_size: int = 0,
    parallel: int = 8,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    settings: Settings | None = None,
) -> ServedModel:
    wire, server = server_of(provider, base_url, settings or Settings(), timeout)
    if not model.strip():
        raise ToolLoopError("No model is named. Type its name into 'model', as the server lists it.")
    return wire(server, model.strip(), parallel, context_size)
