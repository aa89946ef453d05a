"""Runs one call. A tool's failure is a result like any other."""

import time
from dataclasses import replace

from .chat import Call, Chat, Result
from .errors import RunEnded, ToolError, ToolLoopError
from .events import report
from .tools.tool import Output

LONGEST_RESULT = 20_000


async def result_of(call: Call, chat: Chat) -> Result:
    started = time.perf_counter()
    try:
        tool = next((tool for tool in chat.tools if tool.name == call.name), None)
        if tool is None:
            raise ToolError(f"The tool {call.name} was not offered.")
        if call.refusal:
            raise ToolError(call.refusal)
        output = await tool.call(call.arguments, chat)
    except (MemoryError, RunEnded):
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, ToolLoopError) else f"{type(error).__name__}: {error}"
        output = Output(cause, failed=True)
    text = output.text
    if len(text) > LONGEST_RESULT and not output.is_answer:
        # The end stays, since that is where a program's error is.
        note = f"[Cut: only {LONGEST_RESULT:,} of {len(text):,} characters are shown.]"
        text = f"{text[: LONGEST_RESULT - 1000]}\n{note}\n{text[-1000:]}"
    result = Result(call, **vars(replace(output, text=text)), seconds=time.perf_counter() - started)
    report(result)
    return result
