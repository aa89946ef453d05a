import toolloop
from toolloop import Call, Chat, Reply


def asked(question="Hi"):
    return toolloop.open_turn(Chat(), question)


async def used(tool, arguments):
    return (await tool.call(arguments, Chat())).text


async def observed(tools, name, /, chat=None, **arguments):
    """The result of one call, as the model would get it."""
    chat = (chat or Chat()).add(Reply("", (Call(name, arguments),)))
    return (await toolloop.act(Chat(chat.steps, tools=tuple(tools)))).last
