"""Help for small models, played by a scripted Ollama."""

import json

import pytest

import toolloop
from scripts.scripted import Say
from toolloop import Chat, Options
from toolloop.calling.habits import FITTING, UNFITTING

SURE, UNSURE = {"<": -0.01, "The": -7.0}, {"<": -0.2, "The": -2.0}
PRICE = toolloop.mock_tools(
    '{"name": "get_price", "parameters": {"properties": {"item": {"type": "string"}}, "required": ["item"]}}',
    "37",
)


def written(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def tagged(*calls, odds=SURE):
    return Say(f"<tool_call>{json.dumps(calls)}</tool_call>", odds=odds)


def play(server, habit, *lines, parameters=1_000_000_000):
    """Returns the requests that were not part of trying the model out."""
    info = {"general.parameter_count": parameters}
    server.pages["/api/show"] = {"capabilities": ["completion"], "model_info": info, "template": server.url}
    script, real = iter(lines), []

    def reply(body):
        question = body["messages"][-1]["content"]
        if question not in FITTING + UNFITTING:
            real.append(body)
            return next(script)
        if habit == "untrained" or (habit == "capable" and question in UNFITTING):
            return "Some words."
        return tagged(written("get_height", mountain="x"), odds=SURE if question in FITTING else UNSURE)

    server.reply = reply
    return real


async def reply_to(question, model, options=Options()):
    return (await toolloop.think(toolloop.open_turn(Chat(), question), model, PRICE, options)).last


async def test_a_hesitant_call_that_nobody_asked_for_gives_way_to_an_answer(server, ollama_model):
    real = play(server, "eager", tagged(written("get_price", item="paint"), odds=UNSURE), "Leonardo.")
    reply = await reply_to("Who made the Mona Lisa?", ollama_model)
    assert (reply.text, reply.calls) == ("Leonardo.", ())
    assert "get_price" in reply.notes[0]
    assert "get_price" not in json.dumps(real[1])


@pytest.mark.parametrize(("question", "odds"), [("The price of paint?", UNSURE), ("Is it dear?", SURE)])
async def test_a_call_runs_if_it_was_asked_for_or_the_model_is_sure(server, ollama_model, question, odds):
    real = play(server, "eager", tagged(written("get_price", item="paint"), odds=odds))
    assert len((await reply_to(question, ollama_model)).calls) == len(real) == 1


async def test_an_untrained_model_is_held_to_a_call_and_cut_off_when_it_runs_on(server, ollama_model):
    real = play(server, "untrained", json.dumps([written("get_price", item=x) for x in ("ink", "oil", "z")]))
    reply = await reply_to("The price of ink and oil?", ollama_model)
    assert [call.arguments["item"] for call in reply.calls] == ["ink", "oil"]
    assert real[0]["format"]["type"] == "array"


@pytest.mark.parametrize(("habit", "parameters"), [("capable", 10**9), ("eager", 8 * 10**9)])
async def test_a_capable_model_loses_no_call(server, ollama_model, habit, parameters):
    play(server, habit, tagged(written("get_price", item="paint"), odds=UNSURE), parameters=parameters)
    assert (await reply_to("Who made the Mona Lisa?", ollama_model)).calls


async def test_with_constrained_decoding_off_a_valid_reply_is_one_request(server, ollama_model):
    play(server, "eager", tagged(written("get_price", item="paint"), odds=UNSURE))
    assert (await reply_to("Who made the Mona Lisa?", ollama_model, Options(constrained=False))).calls
    assert len(server.requests) == 1


async def test_a_small_model_is_led_on_to_the_second_step_of_a_chain(server, ollama_model):
    second = json.dumps([written("calculator", expression="37 * 12")])
    play(server, "eager", tagged(written("get_price", item="ink")), second, "444.")
    chat = toolloop.open_turn(Chat(), "The price of ink, times 12?")
    chat = await toolloop.run(chat, ollama_model, [*PRICE, toolloop.calculator_tool()])
    assert [step.text for step in chat.steps if isinstance(step, toolloop.Result)] == ["37", "444"]


async def test_a_repeated_call_is_not_run_again(server, ollama_model):
    again = tagged(written("get_price", item="ink"))
    play(server, "eager", again, again, "37.")
    chat = await toolloop.run(toolloop.open_turn(Chat(), "The price of ink?"), ollama_model, PRICE)
    assert (chat.answer, len(chat.steps)) == ("37.", 4)


@pytest.mark.parametrize(
    ("answer", "requests"),
    [("103,219,200.", 3), ("1,032,192.", 2), ("Use Python.", 3)],
)
async def test_a_miscopied_number_is_asked_for_again(server, ollama_model, answer, requests):
    real = play(server, "eager", tagged(written("calculator", expression="1344*768")), answer, "1032192.")
    chat = toolloop.open_turn(Chat(), "Calculate 1344 by 768.")
    await toolloop.run(chat, ollama_model, [toolloop.calculator_tool()])
    assert len(real) == requests


async def test_a_chain_never_leads_to_a_tool_that_nobody_named(server, ollama_model):
    order = toolloop.mock_tools('{"name": "order", "parameters": {"additionalProperties": true}}', "Ordered.")
    play(server, "eager", tagged(written("get_price", item="ink")), "37.")
    chat = toolloop.open_turn(Chat(), "The price of ink, for 12 pupils?")
    assert (await toolloop.run(chat, ollama_model, [*PRICE, *order])).answer == "37."
    assert "next step" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("then", "runs"),
    [
        (written("get_price", item="gold"), False),
        (written("calculator", expression="10 + 37 * 2"), False),
        (written("get_price", item="paper"), True),
    ],
)
async def test_after_a_result_only_a_call_that_follows_up_runs(server, ollama_model, then, runs):
    play(server, "eager", tagged(written("get_price", item="ink")), tagged(then), "37.")
    chat = toolloop.open_turn(Chat(), "The price of ink and paper?")
    chat = await toolloop.run(chat, ollama_model, [*PRICE, toolloop.calculator_tool()])
    assert len(chat.results) == 1 + runs
