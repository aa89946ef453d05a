"""Pictures as they travel in a chat: whole for tools and outputs, scaled down for models."""

import base64
import functools
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE_FOR_MODELS = 1024


@dataclass(frozen=True, eq=False)
class Picture:
    image: "Image"

    @functools.cached_property
    def for_model(self) -> "Image":
        """RGB at a size that vision models read well, with transparency shown on white."""
        from PIL import Image

        image = self.image
        if image.mode.startswith("I;16"):  # Converting would clip it to white.
            image = image.convert("I").point(lambda level: level / 256).convert("L")
        scaled = image.convert("RGBA" if image.has_transparency_data else "RGB")
        scaled.thumbnail((LONGEST_SIDE_FOR_MODELS, LONGEST_SIDE_FOR_MODELS))
        if scaled.mode == "RGB":
            return scaled
        return Image.alpha_composite(Image.new("RGBA", scaled.size, "white"), scaled).convert("RGB")

    @functools.cached_property
    def jpeg_base64(self) -> str:
        encoded = io.BytesIO()
        self.for_model.save(encoded, "JPEG", quality=90)
        return base64.b64encode(encoded.getvalue()).decode()

    @property
    def data_url(self) -> str:
        return f"data:image/jpeg;base64,{self.jpeg_base64}"


def handle(index: int) -> str:
    """The name by which models and tools refer to a chat's image."""
    return f"image_{index + 1}"
