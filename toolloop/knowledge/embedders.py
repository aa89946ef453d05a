"""Turns text into vectors, on a server or in this process."""

import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import ToolLoopError
from ..events import Status, report
from ..models.faults import Fault
from ..models.local import in_worker
from ..models.local.files import Job, model_folder
from ..models.ollama import Ollama
from ..models.providers import server_of
from ..retries import retrying
from ..settings import Settings

Vectors = Sequence[Sequence[float]]


class Embedder(ABC):
    name: str
    """Vectors are stored under it, so two embedders never share one."""
    batch = 10
    """DashScope takes no more in a request."""

    @abstractmethod
    async def embed(self, texts: Sequence[str]) -> Vectors: ...

    def __repr__(self) -> str:
        return f"<Embedder {self.name}>"


class ApiEmbedder(Embedder):
    def __init__(
        self, provider: str, model: str, base_url: str = "", settings: Settings | None = None
    ) -> None:
        wire, self._server = server_of(provider, base_url, settings or Settings())
        self._model, self._is_ollama = model.strip(), wire is Ollama
        self.name = f"{self._model} at {self._server.url}"

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await retrying(lambda: self._request(texts), lambda wait: report(Status(wait)))

    async def _request(self, texts: Sequence[str]) -> Vectors:
        # Ollama keeps it on the CPU, so that a small helper never takes the sampler's memory.
        own = {"options": {"num_gpu": 0}} if self._is_ollama else {}
        body = json.dumps({"model": self._model, "input": list(texts)} | own)
        async with self._server.post("/api/embed" if self._is_ollama else "/embeddings", body) as response:
            await response.aread()
        try:
            reply = response.json()
            listed = sorted(reply.get("data", ()), key=lambda each: each.get("index", 0))
            vectors: Vectors = reply.get("embeddings") or [each["embedding"] for each in listed]
        except (ValueError, LookupError, TypeError, AttributeError):
            vectors = []
        if len(vectors) != len(texts):
            fault = Fault(self._server, response.status_code, response.text, response.headers)
            raise fault.explained(self._model, "Name an embedding model that the server has.")
        return vectors


class LocalEmbedder(Embedder):
    """A sentence-transformers model, on the CPU: it never takes the sampler's memory."""

    batch = 32

    def __init__(self, source: str | Path) -> None:
        self._source, self.name = source, str(source)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return await in_worker(lambda job: self._encode(texts, job))

    def _encode(self, texts: Sequence[str], job: Job) -> Vectors:
        import torch

        if self._source not in _loaded:
            _loaded.clear()
            _loaded[self._source] = _load(model_folder(self._source, job))
        tokenize, model, pooling = _loaded[self._source]
        inputs = tokenize(list(texts))
        with torch.inference_mode():
            states, mask = model(**inputs).last_hidden_state.float(), inputs["attention_mask"]
        if pooling.get("pooling_mode_cls_token"):
            vectors: Vectors = states[:, 0].tolist()
        elif pooling.get("pooling_mode_lasttoken"):
            vectors = states[range(len(texts)), mask.sum(1) - 1].tolist()
        else:
            vectors = (states * mask[..., None]).sum(1).tolist()
        return vectors


_loaded: dict[str | Path, tuple[Any, Any, dict[str, Any]]] = {}


def _load(folder: Path) -> tuple[Any, Any, dict[str, Any]]:
    import transformers

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model = transformers.AutoModel.from_pretrained(folder, trust_remote_code=False, use_safetensors=True)
    except (OSError, ValueError, KeyError, ImportError):
        raise ToolLoopError("It cannot be loaded as an embedding model. Choose another.") from None
    tokenizer.padding_side = "right"
    tokenize = functools.partial(
        tokenizer, padding=True, truncation=True, max_length=512, return_tensors="pt"
    )
    pooling = folder / "1_Pooling" / "config.json"
    return tokenize, model.float(), json.loads(pooling.read_bytes()) if pooling.is_file() else {}
