"""Examples that make or read images."""

from typing import Any

from ..graphs import Node
from .layout import VIEWER, WRITER, Example

CHECKPOINT = "v1-5-pruned-emaonly-fp16.safetensors"
CHOOSE_CHECKPOINT = "Choose your checkpoint, and press Run."


def text_to_image(g: Example, prompt: Any, seed: Any = 1) -> Node:
    loader = g.host("CheckpointLoaderSimple", ckpt_name=CHECKPOINT)
    positive = g.host("CLIPTextEncode", "Positive", clip=loader[1], text=prompt)
    negative = g.host("CLIPTextEncode", "Negative", clip=loader[1], text="blurry, text, watermark")
    latent = g.host("EmptyLatentImage", width=512, height=512, batch_size=1)
    sampler = g.host("KSampler", model=loader, positive=positive, negative=negative, latent_image=latent)
    g.set(sampler, seed=seed, steps=20, cfg=7, sampler_name="euler", scheduler="normal", denoise=1)
    image = g.host("VAEDecode", samples=sampler, vae=loader[2])
    g.host("SaveImage", images=image, filename_prefix="ToolLoop")
    return image


def _painting_tool(g: Example) -> Node:
    g.group("The tool: runs once for each call")
    image = text_to_image(g, g.add("Argument", name="prompt", description="What the picture shows."))
    about = "Make a picture from a text prompt."
    return g.add("GraphTool", result=image, name="make_image", description=about)


def text_to_image_tool() -> Example:
    g = Example(
        note=f"{CHOOSE_CHECKPOINT} The nodes between the Argument and the Graph Tool run each time the "
        "model calls make_image.\n\nConnect another Argument to any input, such as width, and the model "
        "can set that too."
    )
    tool = _painting_tool(g)
    return g.answered_by(g.local_model("The model"), "Make a picture of a fox in the snow.", [tool])


def generate_judge_retry() -> Example:
    g = Example(
        note=f"{CHOOSE_CHECKPOINT} Each step paints with a new seed, and a vision model judges the result. "
        "The loop ends when it is good, or after max_steps.\n\nThis tiny judge is only a start: a larger "
        "vision model has a much better eye."
    )
    g.group("Generate")
    wish = g.add("PromptTemplate", "Wish", template="a red bicycle against a blue wall")
    start = g.add("LoopStart", max_steps=4)
    image = text_to_image(g, wish, seed=start[2])
    g.group("Judge, and go round again")
    model = g.add("LocalModel", model=VIEWER)
    question = g.add("PromptTemplate", template="Does this picture show {{ wish }}?", wish=wish)
    judge = g.add("LLM", "Judge", model=model, prompt=question, images=image, temperature=0)
    g.set(judge, output_schema="good: boolean (true if the picture shows it)")
    good = g.add("GetField", json=judge[1], field="good")
    end = g.add("LoopEnd", flow=start, until=good[3], value=image)
    g.host("PreviewImage", "Last picture", images=end[4])
    return g


def image_to_prompt() -> Example:
    g = Example(note="Load a picture, and press Run. Connect the answer to the text of a CLIP Text Encode.")
    g.group("Your picture")
    model, image = g.add("LocalModel", model=VIEWER), g.host("LoadImage", image="example.png")
    g.group("The prompt")
    prompt = "Describe this picture in one sentence: its subject, style and colours."
    viewer = g.add("LLM", model=model, images=image, prompt=prompt, temperature=0, max_tokens=120)
    g.preview(viewer[1], "Answer")
    return g


def caption_a_folder() -> Example:
    g = Example(
        note="Put your pictures in ComfyUI's input/dataset folder, and press Run. Each gets a .txt beside "
        "it.\n\nCancel at any time: the next run goes on from there."
    )
    g.group("Captions")
    model = g.add("LocalModel", model=VIEWER)
    g.preview(g.add("CaptionFolder", model=model, folder="dataset", max_tokens=120), "Report")
    return g


def small_team() -> Example:
    g = Example(
        note=f"{CHOOSE_CHECKPOINT} The director hands the job to an illustrator, a sub-agent with a tool of "
        "its own. Then an editor, a second persona on the same chat, gives the picture a title."
    )
    paint = _painting_tool(g)
    g.group("The illustrator")
    model = g.add("LocalModel", model=WRITER)
    brief = g.add("Argument", name="brief", description="What the picture should show.")
    request = g.add("PromptTemplate", template="Make a picture of this: {{ brief }}", brief=brief)
    illustrator = g.add("Agent", "Illustrator", model=model, prompt=request, temperature=0, tools=[paint])
    hire = g.add("GraphTool", result=illustrator, name="illustrate", description="Have a picture made.")
    g.group("The director and the editor")
    job = "I need a picture of a dragon who bakes bread."
    director = g.add("Agent", "Director", model=model, prompt=job, temperature=0, tools=[hire])
    editor = g.add("LLM", "Editor", model=model, chat=director[1], temperature=0, max_tokens=40)
    g.set(editor, system="You edit picture books.", prompt="Give that picture a short title.")
    g.preview(editor[1], "Answer")
    return g


def approve_my_prompt() -> Example:
    g = Example(
        note=f"{CHOOSE_CHECKPOINT} The run waits while you read the prompt that the model wrote. Correct "
        "it, allow it or refuse it."
    )
    g.group("Write and check")
    model, persona = g.add("LocalModel", model=WRITER), g.add("LoadPrompt", name="prompt-writer")
    writer = g.add("LLM", model=model, system=persona, prompt="a fox in the snow", max_tokens=150)
    approve = g.add("Approve", text=writer[1])
    g.group("Paint")
    text_to_image(g, approve[1])
    return g


def route_by_style() -> Example:
    g = Example(
        note=f"{CHOOSE_CHECKPOINT} The model reads your wish and chooses one branch. Only that one runs, "
        "so each could hold a checkpoint of its own.\n\nThis model is served by Ollama: press Choose a "
        "model to see yours."
    )
    g.group("Choose a style")
    model = g.add("ApiModel", provider="ollama", model="qwen3:4b")
    wish = g.add("PromptTemplate", "Wish", template="a cartoon cat in a teacup")
    photo = g.add("PromptTemplate", "Photo", template="photo of {{ wish }}, 85mm, soft light", wish=wish)
    drawing = g.add("PromptTemplate", "Drawing", template="ink drawing of {{ wish }}, flat colour", wish=wish)
    route = g.add("Route", model=model, prompt=wish, route_1=photo, route_2=drawing)
    g.group("Paint")
    text_to_image(g, route)
    return g


EXAMPLES = [
    approve_my_prompt,
    route_by_style,
    text_to_image_tool,
    generate_judge_retry,
    image_to_prompt,
    caption_a_folder,
    small_team,
]
