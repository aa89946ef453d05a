"""The one retry policy. It repeats requests only, so no tool ever runs twice because of it."""

import asyncio
import itertools
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from .errors import Passing, ToolLoopError

T = TypeVar("T")

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 120


async def retrying(attempt: Callable[[], Awaitable[T]], tell: Callable[[str], None]) -> T:
    for tries in itertools.count(1):
        try:
            return await attempt()
        except Passing as fault:
            wait = fault.wait or FIRST_WAIT_SECONDS * 2 ** (tries - 1)
            if wait > LONGEST_WAIT_SECONDS:
                raise ToolLoopError(f"{fault} It asks for a wait of {wait:.0f} seconds.") from None
            if tries > RETRIES:
                raise ToolLoopError(f"{fault} It was tried {tries} times.") from None
            wait *= random.uniform(1, 1.25)
            tell(f"Trying again in {wait:.1f} s. {fault}")
            await asyncio.sleep(wait)
    raise AssertionError
