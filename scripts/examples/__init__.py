"""The example workflows as code. `python -m scripts.draw_examples` saves them into workflows/."""

from . import basics, images

EXAMPLES = {
    build.__name__.replace("_", "-"): build for family in (basics, images) for build in family.EXAMPLES
}
