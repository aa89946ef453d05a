"""Pictures as they travel in a chat: whole for tools and outputs, scaled down for models."""

import base64
import functools
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE_FOR_MODELS = 1024
THUMBNAIL_SIDE = 320


@dataclass(frozen=True, eq=False)
class Picture:
    image: "Image"

    @classmethod
    def from_bytes(cls, data: bytes) -> "Picture":
        """Raises OSError if the pixels are not all there."""
        (image := _opened(data)).load()
        return cls(image)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> Any:
        """In records, a picture is a PNG in base64, decoded only when it is used."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda text: cls(_opened(base64.b64decode(text))),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda each: each.png_base64),
        )

    @functools.cached_property
    def png_base64(self) -> str:
        return _base64(self.image.convert("RGB") if self.image.mode == "CMYK" else self.image, "PNG")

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
        return _base64(self.for_model, "JPEG", quality=90)

    @property
    def thumbnail_url(self) -> str:
        small = self.for_model.copy()
        small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return f"data:image/jpeg;base64,{_base64(small, 'JPEG')}"

    @property
    def data_url(self) -> str:
        return f"data:image/jpeg;base64,{self.jpeg_base64}"


def _opened(data: bytes) -> "Image":
    from PIL import Image, ImageFile

    # Pillow's only way to pass over a damaged note in a PNG's header, as browsers do.
    before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, True
    try:
        return Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF"])
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = before


def _base64(image: "Image", kind: str, **options: Any) -> str:
    encoded = io.BytesIO()
    image.save(encoded, kind, **options)
    return base64.b64encode(encoded.getvalue()).decode()


def handle(index: int) -> str:
    """The name by which models and tools refer to a chat's image."""
    return f"image_{index + 1}"
