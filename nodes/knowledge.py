"""Documents and knowledge graphs."""

from typing import Any

from comfy_api.latest import io

from .. import toolloop
from ..toolloop import Chat, ToolLoopError
from ..toolloop.drawing import graph_picture
from ..toolloop.events import Status, report
from ..toolloop.files import revision
from ..toolloop.knowledge.embedders import Embedder
from ..toolloop.knowledge.graph_tools import graph_tools
from ..toolloop.knowledge.indexing import documents_in
from .host import folders
from .host.expansion import SKIP
from .host.graph import digest
from .host.node import Here, LiveNode, Node
from .host.tensors import tensors
from .sockets import ChatSocket, EmbedderSocket, IndexSocket
from .tools import TOOLS_OUTPUT
from .widgets import integer, line, text

PASSAGES = integer("passages", "How many passages a search gives.", 4, 1, 50)


def files_fingerprint(typed: str | None) -> str:
    """Changes when a file at that path does. A wired path is not known yet, so it always changes."""
    try:
        files = documents_in(folders.readable_path(typed)) if typed is not None else None
    except ToolLoopError:
        files = None  # `run` reports it.
    return (
        digest([(name, revision(file)) for name, file in files.items()])
        if files
        else LiveNode.fingerprint_inputs()
    )


class Documents(Node):
    """Makes a file or folder searchable: text, Markdown, HTML, CSV, JSON, PDF or Word."""

    title, group = "Documents", "knowledge"
    inputs = [
        line(
            "path",
            "A file or folder, relative to ComfyUI's input folder or in an allowed one.",
            "samples/handbook",
        ),
        EmbedderSocket.Input("embedder", optional=True, tooltip="If connected, search goes by meaning too."),
        PASSAGES,
        line(
            "tool_name",
            "What the model calls the search. Two Documents need two names.",
            "search_documents",
            advanced=True,
        ),
    ]
    outputs = [
        TOOLS_OUTPUT,
        IndexSocket.Output("index", tooltip="For Retrieve."),
        io.String.Output("report", tooltip="How much was indexed, and which files could not be read."),
    ]
    flags = {"search_aliases": ["rag", "pdf"]}

    @classmethod
    def fingerprint_inputs(cls, path: str | None = None, **_: Any) -> str:
        return files_fingerprint(path)

    @staticmethod
    async def run(
        here: Here, /, path: str, passages: int, tool_name: str, embedder: Embedder | None = None
    ) -> tuple[Any, ...]:
        documents = await toolloop.Documents.open(folders.readable_path(path), folders.indexes(), embedder)
        report(Status(summary := "\n".join([f"{documents.passages:,} passages.", *documents.problems])))
        return (documents.tool(tool_name.strip() or "search_documents", passages),), documents, summary


class Retrieve(Node):
    """Finds the passages that match a query, for a Prompt Template."""

    title, group = "Retrieve", "knowledge"
    inputs = [
        IndexSocket.Input("index", tooltip="From Documents."),
        text("query", "What to look for."),
        PASSAGES,
    ]
    outputs = [io.String.Output("text", tooltip="The passages, each with its file and page.")]

    @staticmethod
    async def run(here: Here, /, index: toolloop.Documents, query: str, passages: int) -> tuple[Any, ...]:
        return (await index.text_about(query, passages),)


class KnowledgeGraph(Node):
    """Gives the model query_graph and find_paths, over facts in a CSV, TSV or JSON file."""

    title, group = "Knowledge Graph", "knowledge"
    inputs = [
        line(
            "file",
            "Subject, relation and object. Relative to ComfyUI's input folder, or in an allowed one.",
            "samples/studio.csv",
        )
    ]
    outputs = [TOOLS_OUTPUT]

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **_: Any) -> str:
        return files_fingerprint(file)

    @staticmethod
    async def run(here: Here, /, file: str) -> tuple[Any, ...]:
        graph = await toolloop.KnowledgeGraph.open(folders.readable_path(file), folders.indexes())
        report(Status(""))
        return (graph_tools(graph),)


class DrawGraph(Node):
    """Draws the part of a knowledge graph that the model looked up in the last turn."""

    title, group = "Draw Graph", "knowledge"
    inputs = [ChatSocket.Input("chat", tooltip="From Agent or Loop End.")]
    outputs = [io.Image.Output("image", tooltip="The facts that were used. Skipped if there are none.")]

    @staticmethod
    async def run(here: Here, /, chat: Chat) -> tuple[Any, ...]:
        facts = [fact for result in Chat(chat.turn).results for fact in result.facts]
        return (tensors([graph_picture(facts)])[0] if facts else SKIP,)


NODES = [Documents, Retrieve, KnowledgeGraph, DrawGraph]
