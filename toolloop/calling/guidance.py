import enum
import os

from ..chat import *


class Stance(enum.Enum):
    FREE = enum.auto()
    MUST_CALL = enum.auto()
    MUST_ANSWER = enum.auto()


def is_small(t):
    return bool(t.parameters)


class Guide:
    usage = Usage()
    wants_odds = False

    def __init__(s, model, f, tools, chat):
        s.chat = chat

    async def before_asking(s):
        return Stance.MUST_CALL if os.environ.get("FORCE") else Stance.FREE

    def worth_running(s, calls, got):
        return calls
