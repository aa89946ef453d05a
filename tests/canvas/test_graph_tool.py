import json

import pytest
from PIL import Image

from scripts.scripted import Fail, Say, call

from .wired import echo, last, results

BOTH = pytest.mark.parametrize("kind", ["agent", "loop"])


def painter(g, prefix="painted"):
    width = g.add("Argument", name="width", description="In pixels.", max="512")
    method = g.add("Argument", name="method", default="bilinear")
    loaded = g.logged(g.host("EmptyImage", width=8, height=8, batch_size=1, color=255), "loader")
    scaled = g.host(
        "ImageScale", image=loaded, upscale_method=method, width=width, height=16, crop="disabled"
    )
    save = g.host("SaveImage", images=scaled, filename_prefix=prefix)
    return g.add("GraphTool", name="paint", description="Paints.", result=scaled), save


def sizes(host, images):
    return [Image.open(host.base / each["type"] / each["filename"]).size for each in images]


@BOTH
def test_the_branch_runs_once_for_each_call(host, server, g, kind):
    twice = Say(calls=[("paint", {"width": 20}), ("paint", {"width": "30", "method": "Lanczos"})])
    server.script(twice, call("paint", width=20), "Three.")
    tool, save = painter(g)
    out = g.host("PreviewImage", images=g.runner(kind, tools=[tool])[2])
    run = host.run(g)
    assert sorted(sizes(host, run.shown(save, "images"))) == [(20, 16), (20, 16), (30, 16)]
    assert sizes(host, run.shown(out, "images")) == [(20, 16), (30, 16), (20, 16)]
    assert len(host.log("loader")) <= 1
    assert results(server.requests[-1]) == ["Made image_1.", "Made image_2.", "Made image_3."]
    assert json.dumps(server.requests[-1]).count("data:image/jpeg") == 3


@BOTH
def test_an_uncalled_branch_does_not_run(host, server, g, kind):
    server.script("No need.")
    tool, save = painter(g)
    runner = g.runner(kind, tools=[tool])
    out, answer = g.host("PreviewImage", images=runner[2]), g.preview(runner)
    run = host.run(g)
    assert run.shown(answer) == ["No need."]
    assert run.shown(save, "images") == run.shown(out, "images") == []


def test_an_argument_takes_its_schema_from_the_input_it_feeds(host, server, g):
    server.script(call("paint", width=513), call("paint", width=512), "Done.")
    tool, save = painter(g)
    g.preview(g.agent(tools=[tool]))
    assert sizes(host, host.run(g).shown(save, "images")) == [(512, 16)]
    schema = server.requests[0]["tools"][0]["function"]["parameters"]
    assert schema["required"] == ["width"]
    width = {"type": "integer", "minimum": 0, "maximum": 512, "description": "In pixels."}
    assert schema["properties"]["width"] == width
    assert "lanczos" in schema["properties"]["method"]["enum"]
    assert "513 is greater than the maximum of 512" in last(server.requests[1])


@BOTH
@pytest.mark.parametrize("through", ["Fussy", "FussyAsync"])
def test_an_error_in_the_branch_is_an_observation(host, server, g, kind, through):
    server.script(call("check", text="bad"), call("check", text="good"), "Done.")
    g.preview(g.runner(kind, tools=[echo(g, "check", through)]))
    host.run(g)
    assert results(server.requests[-1]) == [f"Error: {through} (node 3): that is bad", "good is fine"]


def test_out_of_memory_is_not_an_observation(host, server, g):
    server.script(call("check", text="out of memory"), "Done.")
    g.preview(g.agent(tools=[echo(g, "check")]))
    assert "out of memory" in host.attempt(g).error["exception_message"]
    assert len(server.requests) == 1


def test_cancel_in_a_branch_is_not_an_observation(host, server, g):
    server.script(call("ask", text="inner"), Say(wait=3600))
    inner = g.agent(prompt=g.add("Argument", name="text"))
    g.preview(g.agent(tools=[g.add("GraphTool", name="ask", result=inner)]))

    def cancel(event):
        if event["data"].get("type") == "asking" and event["data"]["node"] == inner.id:
            host.request("POST", "/interrupt")

    assert host.attempt(g, cancel).of_type("execution_interrupted")
    assert len(server.requests) <= 2


def test_an_image_passes_by_handle_to_another_tool(host, server, g):
    server.script(
        call("paint", width=24), call("size", image="image_9"), call("size", image="image_1"), "24."
    )
    size = g.add(
        "GraphTool", name="size", result=g.host("GetImageSize", image=g.add("Argument", name="image"))
    )
    g.preview(g.agent(tools=[painter(g)[0], size]))
    host.run(g)
    assert results(server.requests[-1])[1:] == [
        "Error: There is no image image_9. The images: image_1.",
        "24",
    ]


def test_a_model_that_cannot_see_is_told_so_of_a_tools_image(host, server, g):
    def reply(body):
        if "image_url" in json.dumps(body):
            return Fail(400, {"error": "This model does not support image input"})
        return "Made." if results(body) else call("paint", width=8)

    server.reply = reply
    g.preview(g.agent(tools=[painter(g)[0]]))
    host.run(g)
    assert results(server.requests[-1]) == ["Made image_1, which you cannot see."]


def test_a_model_that_cannot_see_refuses_a_wired_image(host, server, g):
    server.script(Fail(400, {"error": "This model does not support image input"}), "A lovely cat.")
    llm = g.llm(images=g.host("EmptyImage", width=8, height=8, batch_size=2, color=0))
    g.preview(llm[1])
    host.fails(g, llm, "cannot see images", "Choose a vision model")
    assert json.dumps(server.requests).count("data:image/jpeg") == 2


@BOTH
@pytest.mark.parametrize("inner_kind", ["agent", "loop"])
def test_a_sub_agent_with_a_graph_tool_of_its_own(host, server, g, kind, inner_kind):
    def reply(body):
        asked, got = body["messages"][0]["content"], results(body)
        if asked == "Hi":
            return " / ".join(got) if len(got) == 2 else call("delegate", task=f"job {len(got)}")
        return f"{asked}: {got[0]}" if got else call("label", text="x")

    server.reply = reply
    task = g.add("Argument", name="task")
    label = g.add("PromptTemplate", template="{{ a }} for {{ b }}", a=g.add("Argument", name="text"), b=task)
    inner = g.runner(inner_kind, prompt=task, tools=[g.add("GraphTool", name="label", result=label)])
    answer = g.preview(g.runner(kind, tools=[g.add("GraphTool", name="delegate", result=inner)]))
    assert host.run(g).shown(answer) == ["job 0: x for job 0 / job 1: x for job 1"]


@BOTH
def test_a_list_of_prompts_calls_a_branch(host, server, g, kind):
    def reply(body):
        asked = body["messages"][0]["content"]
        return results(body)[0] if results(body) else "plain" if asked == "b" else call("check", text=asked)

    server.reply = reply
    prompts = g.host("ListOf", items='["a", "b", "c"]')
    answer = g.preview(g.runner(kind, prompt=prompts, tools=[echo(g, "check")]))
    assert host.run(g).shown(answer) == ["a is fine", "plain", "c is fine"]


def test_editing_a_saver_in_the_branch_runs_it_again(host, server, g):
    server.reply = lambda body: "Done." if results(body) else call("paint", width=9)
    tool, save = painter(g)
    agent = g.agent(tools=[tool])
    g.preview(agent)
    host.run(g), host.run(g)
    assert len(server.requests) == 2
    g.set(save, filename_prefix="renamed")
    assert host.run(g).shown(save, "images")[0]["filename"].startswith("renamed")
    g.set(agent, seed=1)
    assert len(host.run(g).shown(save, "images")) == 1


def test_a_tool_with_no_argument(host, server, g):
    server.script(call("motto"), "Done.")
    motto = g.logged(g.host("PrimitiveString", value=server.url), "motto")
    g.preview(g.agent(tools=[g.add("GraphTool", name="motto", result=motto)]))
    host.run(g)
    assert results(server.requests[1]) == host.log("motto") == [server.url]


def test_an_argument_shared_by_two_tools(host, g):
    shared = g.add("Argument", name="text")
    tools = [g.add("GraphTool", name=name, result=g.host("Fussy", text=shared)) for name in "ab"]
    g.preview(g.agent(tools=tools))
    assert "Give each tool Arguments of its own" in host.attempt(g).error["exception_message"]


def test_an_argument_of_no_tool(host, g):
    argument = g.add("Argument")
    g.preview(argument)
    host.fails(g, argument, "belongs to no tool")


def routed(g, prompt):
    cat, dog = (
        g.logged(g.add("PromptTemplate", template=f"{name} {{{{ p }}}}", p=prompt), "ran") for name in "AB"
    )
    return g.add(
        "Route", model=g.model, prompt=prompt, routes="cat: cats\n\n狗：dogs", route_1=cat, route_2=dog
    )


def test_route_runs_only_the_chosen_branch(host, server, g):
    server.script('{"route": "bird"}', '{"route": "狗"}')
    route = routed(g, g.host("PrimitiveString", value=server.url))
    shown = [g.preview(route), g.preview(route[1])]
    assert list(map(host.run(g).shown, shown)) == [[f"B {server.url}"], ["狗"]]
    assert host.log("ran") == [f"B {server.url}"]


def test_route_over_a_list(host, server, g):
    server.reply = lambda body: json.dumps({"route": "cat" if last(body) == "meow" else "狗"})
    shown = g.preview(routed(g, g.host("ListOf", items='["woof", "meow", "yap"]')))
    assert host.run(g).shown(shown) == ["B woof", "A meow", "B yap"]
