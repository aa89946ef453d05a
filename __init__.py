"""ComfyUI's entry point."""

from typing import Any

WEB_DIRECTORY = "web"


async def comfy_entrypoint() -> Any:
    from .nodes import ToolLoopExtension  # In here, so that tools can import this file without ComfyUI.

    return ToolLoopExtension()
