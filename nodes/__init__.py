"""The nodes: each a schema and a call into `toolloop`."""

from comfy_api.latest import ComfyExtension, io

from . import agent, branches, captions, loop, models, text, tools
from .host import expansion, routes, vram


class ToolLoopExtension(ComfyExtension):
    async def on_load(self) -> None:
        routes.register()
        vram.hand_over_when_comfyui_needs_memory()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        families = (models, agent, loop, tools, branches, text, captions, expansion)
        return [node for family in families for node in family.NODES]
