"""ComfyUI's real KSampler as a tool, on Stable Diffusion 1.5's network with random weights."""

import itertools

import pytest

from scripts.scripted import call

from ..canvas.wired import Wired, live

fresh_numbers = itertools.count()


def sample(g, text):
    conditioning = g.host("BlankConditioning", text=text)
    latent = g.host(
        "KSampler",
        model=g.host("RandomCheckpoint"),
        positive=conditioning,
        negative=conditioning,
        latent_image=g.host("EmptyLatentImage", width=64, height=64, batch_size=1),
        seed=next(fresh_numbers),
        steps=2,
        cfg=1,
        denoise=1,
        sampler_name="euler",
        scheduler="normal",
    )
    return g.host("Describe", latent=latent)


@pytest.mark.full
@pytest.mark.parametrize("kind", ["agent", "loop"])
def test_each_call_samples_once(comfy, server, kind):
    server.script(call("paint", text="a fox"), call("paint", text="a hare"), "Done.")
    g = Wired(server)
    painted = sample(g, g.add("Argument", name="text", description="What to paint."))
    g.preview(g.runner(kind, tools=[g.add("GraphTool", name="paint", description="Paint.", result=painted)]))
    assert [each["text"][:8] for each in live(comfy.run(g), "result")] == ["A latent"] * 2
    assert len(comfy.request("GET", "/test/gpu").json()["while_sampling"]) == 2 * 2
