"""Each wire format against a strict script, and the script against the vendors' own clients."""

import json

import anthropic
import openai
import pytest

import toolloop
from scripts.scripted import Fail, Say, call
from scripts.scripted.streams import SIGNATURE
from toolloop import Options, Sampling, ToolLoopError, api_model

from ..contract import CONTRACT, PRICE
from .using import asked

CALCULATOR = [toolloop.calculator_tool()]
THOUGHT_OUT = Say(
    "先算", calls=[("calculator", {"expression": f"{n}+1"}) for n in (1, 2)], reasoning="Hm, so."
)


@pytest.mark.parametrize("clause", CONTRACT)
async def test_contract(clause, any_wire, server):
    await clause(any_wire, server.script)


async def test_reasoning_goes_back_to_the_provider_that_made_it(any_wire, provider, server):
    server.script(THOUGHT_OUT, "Done.")
    chat = await toolloop.run(asked(), any_wire, CALCULATOR)
    assert chat.steps[1].reasoning == "Hm, so."
    assert "Hm, so." in chat.request
    assert (SIGNATURE in chat.request) == (provider != "ollama")


@pytest.mark.parametrize("other", ["openai-compatible", "ollama", "anthropic", "openai"])
async def test_a_chat_moves_to_another_provider_in_mid_loop(any_wire, server, other):
    server.script(THOUGHT_OUT, THOUGHT_OUT, "Done.")
    chat = await toolloop.act(await toolloop.think(asked(), any_wire, CALCULATOR))
    chat = await toolloop.run(chat, api_model(other, "another", server.url), CALCULATOR)
    assert chat.answer == "Done."
    assert "Hm, so." not in json.dumps(server.requests[1])
    assert SIGNATURE not in json.dumps(server.requests[1])


@pytest.mark.parametrize(
    ("vendor", "mark"), [("gemini", "skip_thought_signature"), ("deepseek", '"reasoning_content": ""')]
)
async def test_vendors_that_want_reasoning_on_every_call(model, server, vendor, mark):
    server.script(call("calculator", expression="1"), "Done.")
    chat = await toolloop.act(await toolloop.think(asked(), model, CALCULATOR))
    assert mark in (await toolloop.think(chat, api_model(vendor, "v", server.url), CALCULATOR)).request


async def test_a_forbidden_tool_name_makes_the_round_trip(any_wire, server):
    def reply(body):
        tool = body["tools"][0]
        return call(tool.get("function", tool)["name"], item="ink")

    server.reply = reply
    assert (await toolloop.think(asked(), any_wire, PRICE)).pending[0].name == "shop.价格"


async def test_a_refused_parameter_is_renamed_or_dropped_and_remembered(model, server):
    def reply(body):
        wrong = next((name for name in ("max_tokens", "temperature") if name in body), None)
        return Fail(400, {"error": {"message": "Unsupported parameter", "param": wrong}}) if wrong else "Yes."

    server.reply, options = reply, Options(sampling=Sampling(0.5, 20))
    await toolloop.think(asked(), model, (), options)
    notes = (await toolloop.think(asked(), model, (), options)).last.notes
    assert (len(server.requests), server.requests[-1]["max_completion_tokens"]) == (4, 20)
    assert "sent as max_completion_tokens" in notes[0] and "temperature, so it was left out" in notes[1]


async def test_a_value_out_of_range_does_not_cost_later_requests_the_parameter(model, server):
    server.reply = lambda body: (
        Fail(400, {"error": "temperature must be <= 1"}) if body.get("temperature", 0) > 1 else "Yes."
    )
    for temperature in (1.5, 0.5):
        await toolloop.think(asked(), model, (), Options(sampling=Sampling(temperature)))
    assert server.requests[-1]["temperature"] == 0.5


async def test_a_template_with_no_system_role(model, server):
    server.reply = lambda body: (
        Fail(500, {"error": "System role not supported"}) if len(body["messages"]) > 1 else "Arr."
    )
    await toolloop.think(toolloop.open_turn(toolloop.Chat(system="Be a pirate."), "Hi"), model)
    assert server.requests[-1]["messages"] == [{"role": "user", "content": "Be a pirate.\n\nHi"}]


async def test_a_server_that_drops_tools_without_a_word(model, server):
    server.reply = lambda body: Say("Hm.", input_tokens=len(json.dumps(body["messages"])) // 4)
    await toolloop.think(asked("An earlier, longer question"), model)
    assert (await toolloop.think(asked(), model, CALCULATOR)).last.mode == "prompt"
    with pytest.raises(ToolLoopError, match="is_tools_in_sys_prompt"):
        await toolloop.think(asked(), model, CALCULATOR, Options(tools_in_prompt=False))


async def test_a_server_that_trims_the_prompt_without_a_word(model, server):
    server.reply = lambda body: Say("Hm.", input_tokens=min(len(json.dumps(body)) // 4, 2048))
    await toolloop.think(asked(), model)
    with pytest.raises(ToolLoopError, match="read only 2048 tokens"):
        await toolloop.think(asked("word " * 5000), model)


async def test_model_names(provider, any_wire, server):
    server.pages["/api/tags"] = {"models": [{"name": "b"}, {"name": "a"}]}
    server.pages["/v1/models"] = server.pages["/models"] = {"data": [{"id": "b"}, {"id": "a"}]}
    assert await any_wire.names() == ["a", "b"]


@pytest.mark.parametrize(
    ("wire", "fields"),
    [
        ("openai-compatible", openai.types.chat.completion_create_params.CompletionCreateParamsStreaming),
        ("openai", openai.types.responses.response_create_params.ResponseCreateParamsStreaming),
        ("anthropic", anthropic.types.message_create_params.MessageCreateParamsStreaming),
    ],
)
async def test_requests_hold_only_fields_that_the_vendors_client_knows(server, wire, fields):
    server.script('{"a": "b"}')
    options = Options(output_schema=toolloop.answer_schema("a"), sampling=Sampling(None, 50, 1))
    for tools in ((), CALCULATOR):
        await toolloop.think(asked(), api_model(wire, "m", server.url), tools, options)
    assert {name for body in server.requests for name in body} <= fields.__annotations__.keys()


def client_of(vendor, server):
    http = vendor.DefaultHttpxClient(trust_env=False)
    kind = openai.OpenAI if vendor is openai else anthropic.Anthropic
    return kind(api_key="x", base_url=server.url, http_client=http, _strict_response_validation=True)


HELLO = [{"role": "user", "content": "Hi"}]


def test_openais_client_reads_the_scripted_chat_completions(server):
    server.script(THOUGHT_OUT)
    with client_of(openai, server).chat.completions.stream(model="m", messages=HELLO) as stream:
        said = stream.get_final_completion().choices[0].message
    assert (said.content, said.tool_calls[1].function.arguments) == ("先算", '{"expression": "2+1"}')


def test_openais_client_reads_the_scripted_responses(server):
    server.script(THOUGHT_OUT)
    with client_of(openai, server).responses.stream(model="m", input=HELLO) as stream:
        said = stream.get_final_response()
    assert (said.output_text, said.output[0].encrypted_content, said.output[3].name) == (
        "先算",
        SIGNATURE,
        "calculator",
    )


def test_anthropics_client_reads_the_scripted_messages(server):
    server.script(THOUGHT_OUT)
    hello = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    with client_of(anthropic, server).messages.stream(model="m", messages=hello, max_tokens=9) as stream:
        thought, text, _, last = stream.get_final_message().content
    assert (thought.signature, text.text, last.input) == (SIGNATURE, "先算", {"expression": "2+1"})


async def test_lm_studio_is_asked_what_is_loaded_and_told_to_unload(server):
    entry, unloaded = {"key": "m", "size_bytes": 500, "loaded_instances": []}, []
    server.pages |= {"/api/v1/models": {"models": [entry]}, "/api/v1/models/unload": unloaded.append}
    model = api_model("lm-studio", "m", server.url)
    assert await model.memory_to_load() == 500
    entry["loaded_instances"] = [{"id": "m:2", "config": {"context_length": 4096}}]
    assert (await model.memory_to_load(), (await model.traits()).window) == (0, 4096)
    model.unload()
    assert unloaded == [{"instance_id": "m:2"}]
