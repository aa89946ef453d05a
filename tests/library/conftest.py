import pytest

import toolloop


@pytest.fixture
def model(server):
    return toolloop.api_model("openai-compatible", "m", f"{server.url}/v1")


@pytest.fixture
def ollama_model(server):
    return toolloop.api_model("ollama", "m", server.url)
