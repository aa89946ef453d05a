"""ComfyUI's image tensors, to and from pictures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from PIL import Image

from ...toolloop import Picture


def is_image(value: Any) -> bool:
    """A batch of images, or of masks."""
    return isinstance(value, torch.Tensor) and (
        value.ndim == 3 or (value.ndim == 4 and value.shape[3] in (1, 3, 4))
    )


def pictures(batch: torch.Tensor | None) -> tuple[Picture, ...]:
    if batch is None:
        return ()
    pixels = (batch.detach().float().clamp(0, 1) * 255).round().to(torch.uint8).cpu().numpy()
    return tuple(
        Picture(Image.fromarray(each[..., 0] if each.shape[2:] == (1,) else each)) for each in pixels
    )


def tensors(images: Iterable[Picture]) -> list[torch.Tensor]:
    """A batch of one for each, since their sizes differ."""
    shown = (each.image if each.image.mode == "RGBA" else each.image.convert("RGB") for each in images)
    return [torch.from_numpy(np.asarray(image, dtype=np.float32) / 255)[None] for image in shown]
