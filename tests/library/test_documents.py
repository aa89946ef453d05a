import json

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from scripts.scripted import Fail
from toolloop import Documents, ToolLoopError
from toolloop.knowledge import indexing
from toolloop.knowledge.embedders import ApiEmbedder
from toolloop.knowledge.splitting import PASSAGE_BYTES, passages_of


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


async def best(folder, query, embedder=None):
    found = await (await Documents.open(folder, folder.parent / "index", embedder)).search(query)
    return found[0] if found else None


def pdf(file, *pages, **options):
    canvas = Canvas(str(file), **options)
    for text in pages:
        canvas.drawString(50, 700, text)
        canvas.showPage()
    canvas.save()


async def test_each_format_is_read_and_passages_carry_their_source(folder):
    (folder / "deep").mkdir()
    pdf(folder / "deep" / "A.PDF", "Nothing here.", "The kiln reaches 1200 degrees.")
    (folder / "b.html").write_text("<nav>kiln</nav><p>Herons nest in spring.</p>")
    (folder / "c.json").write_text(json.dumps([{"name": "Ochre", "price": {"euro": 7}}]))
    (folder / "d.csv").write_text("Stock\n\nitem;count\n" + "filler;1\n" * 200 + "easel;8\n")
    document = docx.Document()
    document.add_table(1, 2).rows[0].cells[1].text = "Gesso dries overnight."
    document.save(folder / "e.docx")
    assert str(await best(folder, "kilns")) == "[deep/A.PDF, page 2]\nThe kiln reaches 1200 degrees."
    assert (await best(folder, "where's a heron's \"nest\" AND (x")).text == "Herons nest in spring."
    assert (await best(folder, "ochre")).text == "name: Ochre\nprice euro: 7"
    assert (await best(folder, "easel")).text.startswith("item | count\n")
    assert (await best(folder, "gesso")).file == "e.docx"
    assert await best(folder, "?") is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
async def test_chinese_in_any_encoding(folder, encoding):
    (folder / "a.txt").write_bytes("今天苏州的天气很好。\r\n".encode(encoding))
    (folder / "b.txt").write_text("天下的气球。", "utf-8")
    assert (await best(folder, "天气")).text == "今天苏州的天气很好。"


async def test_a_bad_file_is_named_and_the_rest_is_read(folder):
    pdf(folder / "scan.pdf", "")
    pdf(folder / "locked.pdf", "Secret", encrypt="password")
    for name in ("broken.pdf", "broken.docx", "broken.json", "binary.txt", "old.doc"):
        (folder / name).write_bytes(b"{\x00\x81\xff\x00")
    (folder / "good.md").write_text("Fine.")
    (folder.parent / "outside.txt").write_text("Hidden.")
    (folder / "link.txt").symlink_to(folder.parent / "outside.txt")
    documents = await Documents.open(folder, folder.parent / "index")
    assert (documents.passages, len(documents.problems)) == (1, 7)
    for words in (
        "scan.pdf has no text",
        "locked.pdf is encrypted",
        "broken.pdf is broken",
        "binary.txt cannot",
    ):
        assert words in " ".join(documents.problems)


async def test_limits_are_stated(folder, monkeypatch):
    with pytest.raises(ToolLoopError, match="nothing to search"):
        await best(folder, "a")
    monkeypatch.setattr(indexing, "MOST_FILES", 1)
    for name in "ab":
        (folder / f"{name}.txt").write_text(name)
    with pytest.raises(ToolLoopError, match="over 1 documents"):
        await best(folder, "a")


@pytest.mark.parametrize("provider", ["ollama", "vllm"])
async def test_only_changes_are_embedded_and_embedders_never_mix(folder, server, provider):
    embedded = []

    def embed(body):
        embedded.extend(body["input"])
        vectors = [
            [float("cat" in text or "kitten" in text), 0.1] + [0] * len(body["model"])
            for text in body["input"]
        ]
        return (
            {"embeddings": vectors}
            if provider == "ollama"
            else {"data": [{"embedding": each} for each in vectors]}
        )

    server.pages["/api/embed"] = server.pages["/v1/embeddings"] = embed
    one, other = (ApiEmbedder(provider, name, server.url) for name in ("a", "bb"))
    for name in ("dog", "kitten", "fish"):
        (folder / f"{name}.txt").write_text(f"A {name}.")
    assert (await best(folder, "cat", one)).file == "kitten.txt"
    (folder / "kitten.txt").unlink()
    (folder / "dog.txt").write_text("A dog and a kitten.")
    embedded.clear()
    assert (await best(folder, "cat", one)).file == (await best(folder, "cat", other)).file == "dog.txt"
    assert sorted(embedded) == ["A dog and a kitten.", "A dog and a kitten.", "A fish.", "cat", "cat"]
    server.pages.clear()
    server.pages["/api/embed"] = server.pages["/v1/embeddings"] = Fail(404, {"error": "model not found"})
    with pytest.raises(ToolLoopError, match="Name an embedding model"):
        await best(folder, "cat", one)


@given(
    st.lists(
        st.tuples(st.sampled_from(["word ", "句。", "\n", "\n\n", "x", "End. "]), st.integers(1, 400)),
        max_size=9,
    )
)
def test_splitting_loses_nothing_and_bounds_each_passage(runs):
    text = "".join(piece * count for piece, count in runs)
    passages = list(passages_of(text))
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(each.encode()) <= PASSAGE_BYTES for each in passages)
