"""Caption Folder."""

from typing import Any

import comfy.utils
from comfy_api.latest import io

from ..toolloop import Model, Options, Sampling
from ..toolloop.captions import caption_folder
from ..toolloop.events import Status
from .host import folders
from .host.live import LiveView
from .host.node import Here, LiveNode
from .widgets import MODEL, integer, line, text


class CaptionFolder(LiveNode):
    """Writes a .txt caption beside each image of a folder. Stopped and run again, it goes on."""

    title = "Caption Folder"
    inputs = [
        MODEL,
        line("folder", "Relative to ComfyUI's input folder, or in a folder that you allowed.", "dataset"),
        text("prompt", "What the model is asked about each image.", "Describe this image in one sentence."),
        line("prefix", "Put before each caption, such as a LoRA's trigger word."),
        io.Boolean.Input("overwrite", optional=True, default=False, tooltip="Replace captions that exist."),
        integer(
            "max_tokens",
            "The longest caption, in tokens. 0: the model's own limit.",
            0,
            0,
            2**20,
            advanced=True,
        ),
    ]
    outputs = [io.String.Output("report", tooltip="What was written, kept and failed.")]
    flags = {"is_output_node": True, "search_aliases": ["dataset", "lora", "tag"]}

    @staticmethod
    async def run(
        here: Here, /, model: Model, folder: str, prompt: str, max_tokens: int, **how: Any
    ) -> tuple[Any, ...]:
        bar, show = comfy.utils.ProgressBar(1, here.id), LiveView(here.canvas_id)

        def on_progress(done: int, total: int, latest: str) -> None:
            bar.update_absolute(done, total)
            show(Status(f"{done} of {total}. {latest}"))

        options = Options(sampling=Sampling(max_tokens=max_tokens or None))
        report = await caption_folder(
            folders.allowed_path(folder), model, prompt, options, on_progress=on_progress, **how
        )
        show(Status(str(report)))
        return (str(report),)


NODES = [CaptionFolder]
