"""The pack's socket types."""

from comfy_api.latest import io

ChatSocket = io.Custom("TOOLLOOP_CHAT")
FlowSocket = io.Custom("TOOLLOOP_FLOW")
ModelSocket = io.Custom("TOOLLOOP_MODEL")
ToolsSocket = io.Custom("TOOLLOOP_TOOLS")
EmbedderSocket = io.Custom("TOOLLOOP_EMBEDDER")
IndexSocket = io.Custom("TOOLLOOP_INDEX")
