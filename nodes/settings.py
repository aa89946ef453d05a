"""What the settings dialog asks of the pack. No route ever returns a key."""

import os
from typing import Any

from ..toolloop import Settings
from ..toolloop.models.providers import providers, server_of
from ..toolloop.network import origin
from ..toolloop.schemas import Json
from .host import folders
from .host.http import route
from .models import offer_own_providers


def _shown(settings: Settings) -> Json:
    rows = providers(settings)
    return settings.model_dump(mode="json") | {
        "keys": list(settings.keys),
        "tool_keys": list(settings.tool_keys),
        "addresses": {name: row.url for name, row in rows.items()},
        "key_variables": {
            name: row.key_variable for name, row in rows.items() if os.environ.get(row.key_variable)
        },
        "mcp_file": str(folders.mcp_config()),
    }


@route("settings", by_address_only=True)
async def _read() -> Json:
    return _shown(folders.settings())


@route("settings/change", by_address_only=True)
async def _change(field: str, entry: str, value: Any = True) -> Json:
    """Sets a text, or adds an entry to a list or a table. A `value` of null removes the entry."""
    settings, entry = folders.settings(), entry.strip().strip('"')
    now = settings.model_dump()[field]
    if isinstance(now, dict):
        new: Any = {key: each for key, each in (now | {entry: value}).items() if each is not None}
    elif isinstance(now, tuple):
        new = [each for each in now if str(each) != entry] + [entry] * (value is not None)
    else:
        new = entry
    (settings := settings.changed(**{field: new})).save()
    offer_own_providers()
    return _shown(settings)


@route("settings/test", by_address_only=True)
async def _test(server: str = "", provider: str = "") -> None:
    """Asks the server for something that needs the key and costs nothing."""
    settings, url = folders.settings(), ""
    if not provider:
        known = (name for name, row in providers(settings).items() if row.url and origin(row.url) == server)
        provider = next(known, "")
    if not provider:
        provider, url = "azure" if server.endswith(".azure.com") else "vllm", server
    wire, reached = server_of(provider, url, settings)
    await wire(reached, "").check_key()
