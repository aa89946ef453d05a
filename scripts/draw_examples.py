"""Has ComfyUI's own page save each example into workflows/, with a thumbnail."""

import json
import sys
import tempfile
from pathlib import Path

from PIL import Image

from .browser import page_of
from .comfyui import comfyui, inside
from .examples import EXAMPLES
from .examples.images import CHECKPOINT
from .provision import PACK, private_comfyui

LAY_OUT = (Path(__file__).parent / "examples" / "lay_out.js").read_text("utf-8")


def main(names: list[str]) -> None:
    python, source = private_comfyui()
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder)
        # The page marks a node whose file is missing.
        for place in ("models/checkpoints", "input"):
            (base / place).mkdir(parents=True)
        (base / "models" / "checkpoints" / CHECKPOINT).touch()
        Image.radial_gradient("L").save(base / "input" / "example.png")
        command = [python, source / "main.py", "--cpu", *inside(base)]
        with comfyui(command, log=base / "log") as (url, _), page_of(url) as page:
            for name in names or EXAMPLES:
                saved = page.evaluate(LAY_OUT, vars(EXAMPLES[name]()))
                target = PACK / "workflows" / name
                target.with_suffix(".json").write_text(json.dumps(saved, ensure_ascii=False) + "\n", "utf-8")
                page.wait_for_timeout(700)  # Text boxes are drawn a few frames after the canvas.
                canvas = {"x": 60, "y": 100, "width": 1540, "height": 750}
                page.screenshot(path=target.with_suffix(".jpg"), quality=55, clip=canvas)  # type: ignore[arg-type]


if __name__ == "__main__":
    main(sys.argv[1:])
