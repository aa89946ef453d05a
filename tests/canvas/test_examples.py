"""Each example runs, with a scripted model and stand-ins for the nodes that need a checkpoint."""

import json

from PIL import Image

from scripts.examples import basics, images
from scripts.graphs import Graph
from scripts.scripted import call

from .wired import last, results, with_stand_ins


def run_example(host, server, g):
    return host.run(Graph(with_stand_ins(g.prompt, server)))


def test_text_to_image_tool(host, server):
    server.script(call("make_image", prompt="a fox"), call("make_image", prompt="a red fox"), "Two foxes.")
    run = run_example(host, server, g := images.text_to_image_tool())
    assert run.shown(g.titled("Answer")) == ["Two foxes."]
    assert [prompt for prompt, _ in host.log("sampled")] == ["a fox", "a red fox"]


def test_generate_judge_retry(host, server):
    server.script('{"good": false}', '{"good": true}')
    run = run_example(host, server, g := images.generate_judge_retry())
    assert [seed for _, seed in host.log("sampled")] == [1, 2]
    assert len(run.shown(g.titled("Last picture"), "images")) == 1


def test_image_to_prompt(host, server):
    Image.new("RGB", (8, 8)).save(host.base / "input" / "example.png")
    server.script("A black square.")
    assert run_example(host, server, g := images.image_to_prompt()).shown(g.titled("Answer")) == [
        "A black square."
    ]
    assert "data:image/jpeg" in json.dumps(server.requests)


def test_caption_a_folder(host, server):
    (folder := host.base / "input" / "dataset").mkdir()
    Image.new("RGB", (8, 8)).save(folder / "a.png")
    server.script("Black.")
    run_example(host, server, images.caption_a_folder())
    assert (folder / "a.txt").read_text() == "Black."


def test_caption_folder_stays_inside_the_allowed_folders(host, server, g, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    (host.base / "input" / "way out").symlink_to(tmp_path)
    server.script("Black.")
    node = g.add("CaptionFolder", model=g.model)
    for folder in ("../user", "way out", f'"{tmp_path}"'):
        g.set(node, folder=folder)
        host.fails(g, node, "allowed folders")
    host.save_settings(allowed_folders=[str(tmp_path)])
    host.run(g)
    assert (tmp_path / "a.txt").read_text() == "Black."


def test_small_team(host, server):
    hire, paint = call("illustrate", brief="a baker"), call("make_image", prompt="a baking dragon")
    server.script(hire, paint, "Painted.", "Here it is.", "Fire and Flour")
    assert run_example(host, server, g := images.small_team()).shown(g.titled("Answer")) == ["Fire and Flour"]
    assert [prompt for prompt, _ in host.log("sampled")] == ["a baking dragon"]
    assert results(server.requests[3]) == ["Painted."]


def test_plan_then_act(host, server):
    server.script("1. Multiply.", call("calculator", expression="17*46"), "$782.")
    assert run_example(host, server, g := basics.plan_then_act()).shown(g.titled("Answer")) == ["$782."]
    assert "1. Multiply." in last(server.requests[1])


def test_improve_my_prompt(host, server):
    server.script("A tall lighthouse.")
    run = run_example(host, server, g := basics.improve_my_prompt())
    assert run.shown(g.titled("Answer")) == ["A tall lighthouse."]
    assert last(server.requests[0]).endswith("a lighthouse in a storm")


def test_toggle_side_by_side(host, server):
    server.script("Many.")
    run = run_example(host, server, g := basics.toggle_side_by_side())
    sent = [json.loads(run.shown(g.titled(f"Request: {mode}"))[0]) for mode in ("enable", "auto")]
    assert ["tools" in body for body in sent] == [False, True]
