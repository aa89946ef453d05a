"""The user's own settings: keys, and the servers and folders that workflows may use."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, field_validator

from .errors import ToolLoopError
from .network import origin


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    version: Literal[1] = 1
    keys: dict[str, SecretStr] = {}
    """By the origin that each may be sent to."""
    allowed_servers: frozenset[str] = frozenset()
    allowed_folders: tuple[Path, ...] = ()
    file: Path | None = None

    @field_validator("keys")
    @classmethod
    def _keys_by_origin(cls, keys: dict[str, SecretStr]) -> dict[str, SecretStr]:
        return {_entry(server): key for server, key in keys.items()}

    @field_validator("allowed_servers")
    @classmethod
    def _origins(cls, servers: frozenset[str]) -> frozenset[str]:
        return frozenset(map(_entry, servers))

    @classmethod
    def load(cls, file: Path) -> "Settings":
        try:
            text = file.read_text("utf-8-sig") if file.exists() else "{}"
            return cls.model_validate_json(text).model_copy(update={"file": file})
        except UnicodeDecodeError:
            raise ToolLoopError(f"{file} cannot be read. Save it as UTF-8.") from None
        except ValidationError as error:
            first = error.errors()[0]
            # Deeper parts of the location could be a key that was typed in the wrong place.
            where = "".join(f" in {part}" for part in first["loc"][:1] if part in cls.model_fields)
            raise ToolLoopError(f"{file} has a mistake{where}: {first['msg']}. Correct it.") from None

    @property
    def place(self) -> str:
        """Where to change them, for error messages."""
        return str(self.file or "the settings")


def _entry(server: str) -> str:
    try:
        return origin(server)
    except ToolLoopError:
        raise ValueError("each server must be written as http://host:port") from None
