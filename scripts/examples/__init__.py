"""The example workflows as code. `python -m scripts.draw_examples` saves them into workflows/."""

from . import agents, basics, images, knowledge

EXAMPLES = {
    build.__name__.replace("_", "-"): build
    for family in (images, basics, agents, knowledge)
    for build in family.EXAMPLES
}
