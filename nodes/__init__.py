"""The nodes: each a schema and a call into `toolloop`."""

from comfy_api.latest import ComfyExtension, io

from . import (
    agent,
    branches,
    captions,
    code,
    evaluate,
    knowledge,
    loop,
    memory,
    models,
    outside,
    people,
    text,
    tools,
)
from . import settings as settings  # It has routes, and no nodes.
from .host import expansion, vram

FAMILIES = (
    models,
    agent,
    loop,
    tools,
    branches,
    code,
    outside,
    text,
    memory,
    knowledge,
    people,
    captions,
    evaluate,
)


class ToolLoopExtension(ComfyExtension):
    async def on_load(self) -> None:
        models.offer_own_providers()
        vram.hand_over_when_comfyui_needs_memory()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return [node for family in (*FAMILIES, expansion) for node in family.NODES]
