"""ComfyUI's folders, and which of them a workflow may touch."""

from pathlib import Path

import folder_paths

from ...toolloop import Settings, ToolLoopError
from ...toolloop.files import is_inside, revision

PACK = Path(__file__).resolve().parents[2]


def private() -> Path:
    # ComfyUI serves the user's folder to anyone who can reach it, but not a system user's.
    return Path(folder_paths.get_system_user_directory("toolloop"))


def indexes() -> Path:
    return private() / "indexes"


def mcp_config() -> Path:
    return private() / "mcp.json"


def output() -> Path:
    return Path(folder_paths.get_output_directory())


def settings() -> Settings:
    return Settings.load(private() / "settings.json")


def settings_revision() -> str:
    return revision(private() / "settings.json")


def allowed_path(typed: str) -> Path:
    """A path that is relative to the input folder, or lies in a folder that the user allowed."""
    inputs = Path(folder_paths.get_input_directory())
    path = inputs / _cleaned(typed)
    if is_inside(path, [inputs, output(), *settings().allowed_folders]):
        return path.resolve()
    raise ToolLoopError(
        f"{typed} is outside ComfyUI's input and output folders. Move it there, or add its "
        "folder to the allowed folders in ToolLoop's settings."
    )


def readable_path(typed: str) -> Path:
    """Also one of the pack's samples, unless the user has a file of that name."""
    path, sample = allowed_path(typed), PACK / _cleaned(typed)
    return sample if not path.exists() and is_inside(sample, [PACK / "samples"]) else path


def _cleaned(typed: str) -> str:
    return typed.strip().strip('"').replace("\\", "/")  # Windows' "Copy as path" adds the quotes.


def local_model(typed: str) -> str | Path:
    """The folder of that name under models/LLM if there is one, or else a Hugging Face id."""
    name = typed.strip().removeprefix("https://huggingface.co/").rstrip("/")
    relative = Path(name.replace("\\", "/"))
    if not name or relative.anchor or ".." in relative.parts:
        raise ToolLoopError(
            f"'{name}' names no model. Give a Hugging Face id, or a folder's name under models/LLM."
        )
    extra = folder_paths.folder_names_and_paths.get("LLM", ([], None))[0]
    folders = (Path(root, relative) for root in (Path(folder_paths.models_dir, "LLM"), *extra))
    return next((folder for folder in folders if folder.is_dir()), name)


def prompt_folders() -> list[Path]:
    """The user's come first, and hide the pack's own of the same name."""
    return [Path(folder_paths.get_input_directory(), "prompts"), PACK / "prompts"]
