"""The user's own settings: keys, and the servers and folders that workflows may use."""

import ipaddress
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import httpx
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError

from .errors import ToolLoopError
from .files import read_text, write_whole
from .network import origin, origin_of


def _as_origin(server: str) -> str:
    try:
        return origin(server)
    except ToolLoopError:
        raise ValueError("each server must be written as http://host:port") from None


def _checked_url(url: str) -> str:
    return url.strip() and _as_origin(url) and url.strip()


def _origin_or_network(entry: str) -> str:
    try:
        return _as_origin(entry) if "://" in entry else str(ipaddress.ip_network(entry.strip(), strict=False))
    except ValueError:
        raise ValueError("each must be written as http://host:port, or as 192.168.1.0/24") from None


def _whole_path(folder: Path) -> Path:
    if not folder.is_absolute():
        raise ValueError("each folder must be given by its full path")
    return folder


def _trimmed(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("a key is empty or has stray characters")
    return SecretStr(text)


Origin = Annotated[str, AfterValidator(_as_origin)]
Url = Annotated[str, AfterValidator(_checked_url)]
Keys = dict[Origin, Annotated[SecretStr, AfterValidator(_trimmed)]]


class OwnProvider(BaseModel, frozen=True, extra="forbid"):
    url: Annotated[Url, Field(min_length=1)]
    like: Literal["openai-compatible", "ollama", "lm-studio", "openai", "azure", "anthropic"] = (
        "openai-compatible"
    )


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    version: Literal[1] = 1
    keys: Keys = {}
    """For models, by the one origin that each may be sent to."""
    tool_keys: Keys = {}
    allowed_servers: tuple[Origin, ...] = ()
    allowed_folders: tuple[Annotated[Path, AfterValidator(_whole_path)], ...] = ()
    private_addresses: tuple[Annotated[str, AfterValidator(_origin_or_network)], ...] = ()
    """What web tools may reach, though it is not public."""
    providers: dict[str, OwnProvider] = {}
    searxng_url: Url = ""
    web_proxy: Url = ""
    file: Path | None = Field(default=None, exclude=True)

    @classmethod
    def load(cls, file: Path) -> "Settings":
        try:
            stored = json.loads(read_text(file, 1_000_000)) if file.exists() else {}
        except json.JSONDecodeError as error:
            raise ToolLoopError(f"{file} has a mistake on line {error.lineno}. Correct it.") from None
        return cls._checked(stored, file, str(file))

    @classmethod
    def _checked(cls, fields: Any, file: Path | None, name: str) -> "Settings":
        try:
            return cls.model_validate(fields).model_copy(update={"file": file})
        except ValidationError as error:
            first = error.errors()[0]
            # Deeper parts of the location could be a key that was typed in the wrong place.
            where = "".join(f" in {part}" for part in first["loc"][:1] if part in cls.model_fields)
            why = first["msg"].removeprefix("Value error, ")
            raise ToolLoopError(f"{name} has a mistake{where}: {why}. Correct it.") from None

    def changed(self, **fields: Any) -> "Settings":
        return self._checked(self.model_dump() | fields, self.file, "The change")

    def save(self) -> None:
        assert self.file
        stored = self.model_dump(mode="json")
        for kind in ("keys", "tool_keys"):
            stored[kind] = {server: key.get_secret_value() for server, key in getattr(self, kind).items()}
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.file, json.dumps(stored, ensure_ascii=False, indent=2), mode=0o600)

    def allows_chats_with(self, server: str) -> bool:
        own = (origin(provider.url) for provider in self.providers.values())
        return server in (*self.allowed_servers, *self.keys, *own)

    def tool_key(self, server: str) -> str:
        return self.tool_keys[server].get_secret_value() if server in self.tool_keys else ""

    def lets_tools_reach(self, url: httpx.URL, address: str) -> bool:
        return any(
            entry == origin_of(url)
            if "://" in entry
            else ipaddress.ip_address(address) in ipaddress.ip_network(entry)
            for entry in self.private_addresses
        )
