"""The user's `mcpServers` file, in the form that other MCP clients use."""

import json
import re
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...errors import ToolLoopError
from ...files import read_text

_EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
_SECRET_NAME = re.compile("key|token|secret|password|auth", re.IGNORECASE)


class ServerConfig(BaseModel, coerce_numbers_to_str=True):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}

    def __repr__(self) -> str:
        return "<MCP server>"

    def without_secrets(self, text: str) -> str:
        for name, value in (self.env | self.headers).items():
            if _SECRET_NAME.search(name) and len(secret := value.removeprefix("Bearer ")) >= 8:
                text = text.replace(secret, "[key]")
        return text


def server_named(file: Path, name: str) -> ServerConfig:
    try:
        servers = dict(json.loads(read_text(file, 1_000_000))["mcpServers"]) if file.is_file() else {}
    except (ValueError, LookupError, TypeError) as error:
        where = f" on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise ToolLoopError(f"{file} has a mistake{where}. Write it like this: {_EXAMPLE}") from None
    by_name = {key.casefold(): entry for key, entry in servers.items()}
    if (entry := by_name.get(name.strip().casefold())) is None:
        raise ToolLoopError(
            f"You have no MCP server called '{name}'. Yours are: {', '.join(servers) or 'none'}. "
            f"Add it to {file}, like this: {_EXAMPLE}"
        )
    try:
        config = ServerConfig.model_validate(entry)
    except ValidationError:
        config = ServerConfig()
    if not (config.command or config.url):
        raise ToolLoopError(f"In {file}, '{name}' needs a command with a list of args, or a url: {_EXAMPLE}")
    return config
