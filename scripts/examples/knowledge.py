"""Examples that remember, or look things up."""

from .layout import Example


def chat_with_memory() -> Example:
    g = Example(
        note="Open the Chat panel in the sidebar, and talk. The chat lasts across runs and restarts: press "
        "Open memory to read, export or clear it.\n\nSay 'Remember that…', and the fact also reaches chats "
        "with other names."
    )
    model = g.local_model()
    tools = [g.add("MemoryTools")]
    g.group("The chat")
    said = g.add("ChatInput", message="Remember that my cat is called Miso.")
    chat = g.add("LoadMemory", summarizer=model)
    agent = g.add("Agent", model=model, prompt=said, images=said[1], chat=chat, tools=tools, temperature=0)
    g.preview(g.add("SaveMemory", chat=agent[1]), "Answer")
    return g


def ask_my_documents() -> Example:
    g = Example(
        note="Retrieve puts the best passages into the prompt, which works with any model. Point path at "
        "your own folder.\n\nTo let a model search by itself, wire the tools of Documents to an Agent."
    )
    g.group("Search")
    documents = g.add("Documents", embedder=g.add("Embedder"))
    question = g.add("PromptTemplate", "Question", template="How heavy is the paper for posters?")
    found = g.add("Retrieve", index=documents[1], query=question, passages=2)
    g.group("Answer")
    template = "{{ found }}\n\nFrom these passages, answer: {{ question }}"
    prompt = g.add("PromptTemplate", template=template, found=found, question=question)
    g.preview(g.add("LLM", model=g.local_model(""), prompt=prompt, temperature=0)[1], "Answer")
    return g


def ask_a_knowledge_graph() -> Example:
    g = Example(
        note="The answer is two facts away, and the tool follows the chain for the model. The picture shows "
        "the facts that it used.\n\nYour own file needs three columns: subject, relation and object."
    )
    model = g.local_model()
    g.answered_by(
        model, "In which city is the studio located that Mira Voss works at?", [g.add("KnowledgeGraph")]
    )
    g.host("PreviewImage", "The facts used", images=g.add("DrawGraph", chat=g.titled("Agent")[1]))
    return g


EXAMPLES = [chat_with_memory, ask_my_documents, ask_a_knowledge_graph]
