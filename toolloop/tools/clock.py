"""get_time."""

import functools
import re
import zoneinfo
from collections.abc import Callable
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from ..errors import ToolError
from .tool import Tool

_OFFSET = re.compile(r"(?:utc|gmt)?\s*([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
# The zone database has no entry for the capital that most Chinese users will ask about.
_ALIASES = {"beijing": "Asia/Shanghai", "北京": "Asia/Shanghai", "上海": "Asia/Shanghai"}


def time_tool(now: Callable[[], datetime] = lambda: datetime.now(timezone.utc)) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        moment = now().astimezone(_zone(arguments.get("timezone", "")))
        return f"{moment:%H:%M:%S on %A, %Y-%m-%d} ({moment.tzinfo})"

    about = "IANA time zone, such as Europe/Lisbon. Leave it out for the user's own."
    parameters = {"properties": {"timezone": {"type": "string", "description": about}}}
    return Tool("get_time", "Get the current date and time in a time zone.", parameters, run)


def _zone(name: str) -> tzinfo | None:
    wanted = name.strip().casefold()
    if wanted in ("", "local"):
        return None
    if offset := _OFFSET.fullmatch(wanted):
        distance = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(distance if offset[1] == "+" else -distance)
    wanted = wanted.replace(" ", "_")
    if key := _zones().get(wanted) or _zones().get(wanted.rpartition("/")[2]):
        return zoneinfo.ZoneInfo(key)
    raise ToolError(f"There is no time zone called {name}. Give an IANA name: Continent/City.")


@functools.cache
def _zones() -> dict[str, str]:
    """Zone keys by their own name and by their city."""
    keys = sorted(zoneinfo.available_timezones())
    cities = {key.rpartition("/")[2].casefold(): key for key in keys if not key.startswith("Etc/")}
    return _ALIASES | cities | {key.casefold(): key for key in keys}
