"""OpenAI's chat completions, with LM Studio's own routes for what is loaded."""

import contextlib

import httpx

from ..schemas import Json
from .base import Traits
from .openai_chat import OpenAiChat


class LmStudio(OpenAiChat):
    @property
    def _models_url(self) -> str:
        return f"{self.server.origin}/api/v1/models"

    def _entry(self, listing: Json) -> Json:
        for entry in listing.get("models", []):
            if self.name in (entry.get("key"), *(each["id"] for each in entry.get("loaded_instances", []))):
                return dict(entry)
        return {}

    async def _probe(self) -> Traits:
        entry = self._entry(await self.server.probe(self._models_url))
        windows = (each.get("config", {}).get("context_length") for each in entry.get("loaded_instances", []))
        return Traits(vision=entry.get("capabilities", {}).get("vision"), window=next(windows, None))

    async def memory_to_load(self) -> int:
        entry = self._entry(await self.server.probe(self._models_url)) if self.server.is_local else {}
        return 0 if entry.get("loaded_instances") else int(entry.get("size_bytes", 0))

    def unload(self) -> None:
        if not self.server.is_local:
            return
        with contextlib.suppress(httpx.HTTPError, ValueError), self.server.blocking_client() as client:
            for instance in self._entry(client.get(self._models_url).json()).get("loaded_instances", []):
                client.post(f"{self._models_url}/unload", json={"instance_id": instance["id"]})
