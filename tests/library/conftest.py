import pytest

import toolloop


@pytest.fixture
def model(server):
    return toolloop.api_model("openai-compatible", "m", f"{server.url}/v1")


@pytest.fixture
def ollama_model(server):
    return toolloop.api_model("ollama", "m", server.url)


@pytest.fixture(params=["openai-compatible", "ollama", "anthropic", "openai"])
def provider(request):
    """One for each wire format."""
    return request.param


@pytest.fixture
def any_wire(provider, server):
    return toolloop.api_model(provider, "m", server.url)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("toolloop.retries.FIRST_WAIT_SECONDS", 0.001)
