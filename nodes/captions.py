"""Caption Folder."""

from typing import Any

from comfy_api.latest import io

from ..toolloop import Model, Options, Sampling
from ..toolloop.captions import caption_folder
from ..toolloop.events import Status, report
from .host import folders
from .host.node import Here, LiveNode
from .widgets import MAX_TOKENS, MODEL, line, text


class CaptionFolder(LiveNode):
    """Writes a .txt caption beside each image of a folder. Stopped and run again, it goes on."""

    title = "Caption Folder"
    inputs = [
        MODEL,
        line("folder", "Relative to ComfyUI's input folder, or in a folder that you allowed.", "dataset"),
        text("prompt", "What the model is asked about each image.", "Describe this image in one sentence."),
        line("prefix", "Put before each caption, such as a LoRA's trigger word."),
        io.Boolean.Input("overwrite", optional=True, default=False, tooltip="Replace captions that exist."),
        MAX_TOKENS,
    ]
    outputs = [io.String.Output("report", tooltip="What was written, kept and failed.")]
    flags = {"is_output_node": True, "search_aliases": ["dataset", "lora", "tag"]}

    @staticmethod
    async def run(
        here: Here, /, model: Model, folder: str, prompt: str, max_tokens: int, **how: Any
    ) -> tuple[Any, ...]:
        path, options = (
            folders.allowed_path(folder),
            Options(sampling=Sampling(max_tokens=max_tokens or None)),
        )
        summary = str(await caption_folder(path, model, prompt, options, on_progress=here.progress(), **how))
        report(Status(summary))
        return (summary,)


NODES = [CaptionFolder]
