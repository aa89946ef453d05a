import asyncio
import base64
import io

import pytest
from PIL import Image

from scripts.scripted import Say
from toolloop import ToolLoopError
from toolloop.captions import caption_folder


def received(body):
    url = body["messages"][0]["content"][0]["image_url"]["url"]
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def describe(body):
    image = received(body)
    return f"{image.width}x{image.height}\n{'light' if min(image.getpixel((0, 0))) > 100 else 'dark'}"


def captions(folder):
    return {file.name: file.read_text("utf-8") for file in folder.glob("*.txt")}


async def test_a_folder_as_people_have_them(tmp_path, server, model):
    server.reply = describe
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "phone.JPG", exif=turned)
    Image.new("RGBA", (8, 8)).save(tmp_path / "透明 图.png")
    Image.new("RGB", (4096, 2048)).save(tmp_path / "cat.jpg")
    Image.new("I;16", (9, 9), 3000).save(tmp_path / "Cat.png")
    Image.new("RGB", (8, 8)).save(tmp_path / "done.png")
    (tmp_path / "done.txt").write_text("mine")
    (tmp_path / "broken.png").write_text("not a picture")
    report = await caption_folder(tmp_path, model, "Describe.", prefix="ohwx,")
    assert captions(tmp_path) == {
        "phone.txt": "ohwx, 20x40 dark",
        "透明 图.txt": "ohwx, 8x8 light",
        "cat.jpg.txt": "ohwx, 1024x512 dark",
        "Cat.png.txt": "ohwx, 9x9 dark",
        "done.txt": "mine",
    }
    assert str(report).startswith("4 written, 1 kept, 1 failed.\nbroken.png: It cannot be read")


@pytest.mark.parametrize("overwrite", [False, True])
async def test_stopped_and_run_again_it_loses_and_repeats_nothing(tmp_path, server, model, overwrite):
    for width in range(1, 21):
        Image.new("RGB", (width, 1)).save(tmp_path / f"{width}.png")
        if overwrite:
            (tmp_path / f"{width}.txt").write_text("old")
    server.reply = lambda body: Say(describe(body), wait=0.05)

    def stop_half_way(done, *_):
        if done == 10:
            first.cancel()

    first = asyncio.ensure_future(
        caption_folder(tmp_path, model, "?", overwrite=overwrite, on_progress=stop_half_way)
    )
    await asyncio.wait([first])
    await asyncio.sleep(0.1)
    finished = sum(text != "old" for text in captions(tmp_path).values())
    report = await caption_folder(tmp_path, model, "?", overwrite=overwrite)
    assert 10 <= finished < 20
    assert (report.kept, report.written) == (finished, 20 - finished)
    assert captions(tmp_path) == {f"{width}.txt": f"{width}x1 dark" for width in range(1, 21)}
    assert len(list(tmp_path.iterdir())) == 40


async def test_links_lead_nowhere_outside(tmp_path, server, model):
    server.reply = describe
    (folder := tmp_path / "set").mkdir()
    Image.new("RGB", (1, 1)).save(tmp_path / "private.png")
    Image.new("RGB", (2, 2)).save(folder / "own.png")
    (tmp_path / "notes").write_text("keep")
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    (folder / "own.txt").symlink_to(tmp_path / "notes")
    report = await caption_folder(folder, model, "?", overwrite=True)
    assert (list(report.problems), len(server.requests)) == (["link.png"], 1)
    assert (tmp_path / "notes").read_text() == "keep"


async def test_a_folder_with_no_images(tmp_path, model):
    with pytest.raises(ToolLoopError, match="holds no images"):
        await caption_folder(tmp_path, model, "?")
