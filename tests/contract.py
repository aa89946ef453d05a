"""What every wire format must do. `play` scripts a scripted server, and does nothing for a real one."""

import json

from PIL import Image

import toolloop
from scripts.scripted import Say
from toolloop import Call, Chat, Message, Options, Picture, Reply, Result, Sampling, answer_schema

STEADY = Sampling(temperature=0, max_tokens=60, seed=2**64 - 1)
PRICE = toolloop.mock_tools(
    '{"name": "shop.价格", "description": "Get the price of an item.", '
    '"parameters": {"properties": {"item": {"type": "string"}}, "required": ["item"]}}',
    "37",
)


async def text_and_usage(model, play):
    play("Paris.")
    chat = Chat((Message("What is the capital of France?"),), "Be brief.")
    reply = (await toolloop.think(chat, model, (), Options(sampling=STEADY))).last
    assert "Paris" in reply.text
    assert reply.usage.input_tokens > 10 and reply.usage.output_tokens > 0


async def parallel_calls(model, play):
    @toolloop.tool
    def get_weather(city: str):
        """Get the weather in a city."""
        return f"Sun in {city}"

    play(Say(calls=[("get_weather", {"city": city}) for city in ("Oslo", "Lima")]))
    chat = Chat((Message("Use get_weather to get the weather in Oslo, and also in Lima."),))
    chat = await toolloop.act(
        await toolloop.think(chat, model, [get_weather], Options(sampling=Sampling(0, 120)))
    )
    # What a real, tiny model puts in the first is its own affair.
    assert (len(chat.results), chat.last.text) == (2, "Sun in Lima"), chat.steps


async def results_of_another_providers_calls(model, play):
    play("It costs 37.")
    call = Call("shop.价格", {"item": "ink"}, "functions.price:0")
    chat = Chat((Message("What does ink cost?"), Reply("", (call,)), Result(call, "37")), closing=True)
    assert "37" in (await toolloop.think(chat, model, PRICE, Options(sampling=STEADY))).answer


async def schema(model, play):
    play('{"colour": "blue", "count": 3}')
    options = Options(output_schema=answer_schema("colour: red | blue, count: integer 1-5"), sampling=STEADY)
    chat = await toolloop.think(Chat((Message("Describe three blue pens."),)), model, (), options)
    assert json.loads(chat.answer).keys() == {"colour", "count"}
    assert chat.usage.requests == 1


async def image_is_sent_or_refused(model, play):
    """No real server here has a vision model, and none may answer as if it had."""
    play("Red.")
    picture = Picture(Image.new("RGB", (32, 32), "red"))
    try:
        chat = await toolloop.think(Chat((Message("What colour?", (picture,)),)), model)
    except toolloop.ToolLoopError as error:
        assert (await model.traits()).vision is False and "cannot see images" in str(error)
    else:
        assert picture.jpeg_base64 in chat.request


CONTRACT = [
    text_and_usage,
    parallel_calls,
    results_of_another_providers_calls,
    schema,
    image_is_sent_or_refused,
]
