"""ComfyUI's folders, and which of them a workflow may touch."""

import os
from pathlib import Path

import folder_paths

from ...toolloop import Settings, ToolLoopError

PACK = Path(__file__).resolve().parents[2]


def _settings_file() -> Path:
    # ComfyUI serves the user's folder to anyone who can reach it, but not a system user's.
    return Path(folder_paths.get_system_user_directory("toolloop"), "settings.json")


def settings() -> Settings:
    return Settings.load(_settings_file())


def settings_revision() -> str:
    return revision(_settings_file())


def revision(file: Path) -> str:
    """Changes when the file does. Fingerprints are saved in PNGs, so it tells nothing of the content."""
    return str(file.stat().st_mtime_ns) if file.is_file() else ""


def allowed_path(typed: str) -> Path:
    """A path that is relative to the input folder, or lies in a folder that the user allowed."""
    own, inputs = settings(), Path(folder_paths.get_input_directory())
    # Windows' "Copy as path" adds the quotes.
    path = inputs / typed.strip().strip('"').replace("\\", "/")
    roots = [inputs, Path(folder_paths.get_output_directory()), *own.allowed_folders]
    # The name is checked before it is resolved: on Windows, that would contact a network share.
    if _inside(Path(os.path.abspath(path)), roots) and _inside(path.resolve(), roots):
        return path.resolve()
    raise ToolLoopError(
        f"{typed} is outside ComfyUI's input and output folders. Move it there, or add its "
        f'folder to "allowed_folders" in {own.place}.'
    )


def _inside(path: Path, roots: list[Path]) -> bool:
    return any(path.is_relative_to(form) for root in roots for form in (root.absolute(), root.resolve()))


def local_model_folder(name: str) -> Path | None:
    """The folder of that name under models/LLM, if there is one."""
    relative = Path(name.replace("\\", "/"))
    if relative.anchor or ".." in relative.parts:
        raise ToolLoopError(
            f"'{name}' is a path. Give a Hugging Face id, or a folder's name under models/LLM."
        )
    extra = folder_paths.folder_names_and_paths.get("LLM", ([], None))[0]
    folders = (Path(root, relative) for root in (Path(folder_paths.models_dir, "LLM"), *extra))
    return next((folder for folder in folders if folder.is_dir()), None)


def prompt_folders() -> list[Path]:
    """The user's come first, and hide the pack's own of the same name."""
    return [Path(folder_paths.get_input_directory(), "prompts"), PACK / "prompts"]
