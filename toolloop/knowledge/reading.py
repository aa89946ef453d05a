"""The text of a document, page by page."""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import urljoin

from ..errors import ToolLoopError
from ..extras import extra
from ..files import check_size, decoded
from ..tables import rows_of
from ..tasks import stop_if_abandoned
from .splitting import packed

SUFFIXES = {".txt", ".md", ".markdown", ".html", ".htm", ".csv", ".tsv", ".json", ".jsonl", ".pdf", ".docx"}
MOST_BYTES = 100_000_000
_CLUTTER = "script, style, noscript, template, svg, iframe, nav, footer, aside, [hidden], [role=navigation]"


def pages_of(file: Path, *, tidy: bool = True) -> list[str]:
    """Only a PDF has several. With `tidy`, markup and tables are rewritten for search."""
    check_size(file, MOST_BYTES)
    suffix = file.suffix.lower()
    if suffix == ".pdf":
        with file.open("rb") as stream:
            return pdf_pages(stream, file.name)
    if suffix == ".docx":
        return [_word_text(file)]
    text = decoded(file.read_bytes(), file.name)
    if tidy and suffix in (".html", ".htm"):
        return [markdown_of(text)]
    if tidy and suffix in (".csv", ".tsv"):
        return [_table_text([cells for _, cells in rows_of(text, file.name)])]
    if tidy and suffix in (".json", ".jsonl"):
        return ["\n\n".join("\n".join(_json_lines(item)) for item in json_items(text, file.name))]
    return [text]


def pdf_pages(stream: IO[bytes], name: str) -> list[str]:
    import pypdf

    pages = []
    try:
        for page in pypdf.PdfReader(stream).pages:
            stop_if_abandoned()
            pages.append(page.extract_text().encode("utf-8", "replace").decode())
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise ToolLoopError(f"{name} is encrypted. Save a copy without a password.") from None
    except (pypdf.errors.PyPdfError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ToolLoopError(f"{name} is broken. Open it and save it again.") from None
    if not any(map(str.strip, pages)):
        raise ToolLoopError(f"{name} has no text, so it is probably a scan. Run it through OCR.")
    return pages


def markdown_of(html: str | bytes, charset: str | None = None, url: str = "") -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(html, "html.parser", from_encoding=charset)
    for element in soup.select(_CLUTTER):
        element.extract()
    for link in soup.select("a[href]") if url else ():
        link["href"] = urljoin(url, str(link["href"]))
    converter = MarkdownConverter(heading_style="ATX", strip=["img"], escape_underscores=False)
    try:
        text = converter.convert_soup(soup)
    except RecursionError:  # Tags that are never closed nest without end.
        text = soup.get_text("\n")
    return re.sub(r"\n\s*\n", "\n\n", text).strip()


def json_items(text: str, name: str) -> list[Any]:
    """The items of a JSON list or of JSON lines. Any other JSON is one item."""
    items, position, decoder, not_blank = [], 0, json.JSONDecoder(), re.compile(r"\S")
    try:
        while found := not_blank.search(text, position):
            item, position = decoder.raw_decode(text, found.start())
            items.append(item)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise ToolLoopError(f"{name} is not valid JSON on line {line}. Correct it.") from None
    return items[0] if len(items) == 1 and isinstance(items[0], list) else items


def _json_lines(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _json_lines(item, f"{path} {key}".strip())
    elif isinstance(value, list):
        for item in value:
            yield from _json_lines(item, path)
            yield from [""] * isinstance(item, dict)
    else:
        yield f"{path}: {value}" if path else str(value)


def _table_text(rows: list[list[str]]) -> str:
    """The first full row is repeated in each passage, since it may name the columns."""
    lines = [" | ".join(cells) for cells in rows]
    first = next((index for index, cells in enumerate(rows) if len(cells) > 1), len(rows))
    heading = "".join(lines[first : first + 1])
    blocks = packed([f"{line}\n" for line in lines[first + 1 :]], len(heading.encode()) + 1) or [""]
    return "\n\n".join([*lines[:first], *(f"{heading}\n{block}".strip() for block in blocks)])


def _word_text(file: Path) -> str:
    docx, parts = extra("docx"), []
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > 5 * MOST_BYTES:
                raise ToolLoopError(f"{file.name} unpacks to over 500 MB. Split it.")
        for part in docx.Document(str(file)).iter_inner_content():
            if hasattr(part, "rows"):
                parts.append(_table_text([[cell.text for cell in row.cells] for row in part.rows]))
            else:
                parts.append("# " * str(part.style.name).startswith("Heading") + part.text)
    except (zipfile.BadZipFile, LookupError, ValueError, SyntaxError):
        raise ToolLoopError(f"{file.name} is broken or encrypted. Save it again, with no password.") from None
    return "\n\n".join(parts)
