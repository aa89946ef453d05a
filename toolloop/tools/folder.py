"""list_files, read_file and write_file, inside one folder."""

import ntpath
import re
from pathlib import Path
from typing import Any

from ..errors import ToolError
from ..files import is_inside, write_whole
from ..knowledge.reading import pages_of
from ..tasks import in_thread
from .paging import PART, part_of
from .tool import Tool, text_parameters

WRITABLE = (".txt", ".md", ".json", ".csv", ".tsv", ".srt")
# On Windows these name a device or a hidden stream, whatever folder they are in.
_RESERVED = re.compile(r"(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d) *(?:[./]|$)|[:\0]", re.IGNORECASE)


def file_tools(folder: Path, *, may_write: bool = False) -> tuple[Tool, ...]:
    files = _Folder(folder)
    path = {"type": "string", "description": "Relative to the working folder."}
    listing, reading = {"folder": path, "part": PART}, {"path": path, "part": PART}
    writing = text_parameters(
        path=f"A new file's name, ending in {', '.join(WRITABLE)}.", text="Its content."
    )
    tools = (
        Tool("list_files", "List the files in the working folder.", {"properties": listing}, files.list),
        Tool("read_file", "Read a file.", {"properties": reading, "required": ["path"]}, files.read),
        Tool("write_file", "Save text as a file.", writing, files.write),
    )
    return tools if may_write else tools[:2]


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._written: dict[Path, int] = {}
        """With the time of each write, so that a file which someone has edited since is left alone."""

    def _path(self, typed: str) -> Path:
        name = typed.strip().replace("\\", "/")
        is_plain = not (name.startswith("/") or ntpath.splitdrive(name)[0] or _RESERVED.search(name))
        if is_plain and ".." not in name.split("/") and is_inside(self._root / name, [self._root]):
            return (self._root / name).resolve()
        raise ToolError(f"{typed} is outside the working folder. Give a name inside it, such as notes.txt.")

    async def list(self, arguments: dict[str, Any]) -> str:
        folder = self._path(arguments.get("folder", ""))
        if not folder.is_dir():
            raise ToolError("There is no such folder. Leave 'folder' out to list the working folder.")
        names = sorted(each.name + "/" * each.is_dir() for each in folder.iterdir() if each.name[0] != ".")
        return part_of("\n".join(names) or "The folder is empty.", arguments.get("part", 1))

    async def read(self, arguments: dict[str, Any]) -> str:
        pages = await in_thread(lambda: pages_of(self._path(arguments["path"]), tidy=False))
        return part_of("\n\n".join(pages), arguments.get("part", 1))

    async def write(self, arguments: dict[str, Any]) -> str:
        file = self._path(arguments["path"])
        if file.suffix.lower() not in WRITABLE:
            raise ToolError(f"The file's name must end in one of {', '.join(WRITABLE)}.")
        if file.exists() and self._written.get(file) != file.stat().st_mtime_ns:
            raise ToolError(f"{file.name} already exists, and you did not write it. Choose another name.")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, arguments["text"])
        self._written[file] = file.stat().st_mtime_ns
        return f"Saved {arguments['path']}."
