"""Examples that need only a language model."""

from .layout import WRITER, Example

QUESTION = "How many pixels are in an image of 1344 by 768?"


def starter_loop(question: str = QUESTION) -> Example:
    g = Example(
        note="Press Run. The LLM thinks, Run Tools acts, and Loop End goes round again until the model "
        "answers.\n\nThe first run downloads the model (3.4 GB). For Ollama or a hosted model, put an "
        "API Model in its place."
    )
    g.group("Start")
    model, start = g.add("LocalModel", model=WRITER), g.add("LoopStart")
    tools = [g.add("CalculatorTool"), g.add("TimeTool")]
    g.group("Think, act, observe")
    think = g.add("LLM", "Think: LLM", model=model, prompt=question, temperature=0, chat=start[1])
    g.set(think, tools=tools)
    act = g.add("RunTools", "Act: Run Tools", chat=think)
    end = g.add("LoopEnd", "Observe: Loop End", flow=start, chat=act)
    g.preview(end, "Answer")
    return g


def starter_agent() -> Example:
    g = Example(note="Agent is the starter loop in one node. Wire in any tools, and press Run.")
    model = g.local_model()
    return g.answered_by(model, QUESTION, [g.add("CalculatorTool"), g.add("TimeTool"), g.add("WeatherTool")])


def toggle_side_by_side() -> Example:
    g = Example(
        note="One question, asked twice. The two Agents differ in is_tools_in_sys_prompt, and the previews "
        "show what each sent. enable always describes the tools in the system prompt. auto uses the "
        "model's own tool calling if it has any, and otherwise does the same.\n\nSet one to disable: this "
        "model has no tool calling, so that run is refused."
    )
    g.group("Shared")
    model, calculator = g.add("LocalModel", model=WRITER), g.add("CalculatorTool")
    question = g.add("PromptTemplate", "Question", template=QUESTION)
    for mode in ("enable", "auto"):
        g.group(mode)
        agent = g.add("Agent", model=model, prompt=question, temperature=0, tools=[calculator])
        g.set(agent, is_tools_in_sys_prompt=mode)
        g.preview(g.add("Inspect", chat=agent[1]), f"Request: {mode}")
    return g


def improve_my_prompt() -> Example:
    g = Example(
        note="Turns a few words into a full image prompt. Connect the LLM's answer to the text of a CLIP "
        "Text Encode.\n\nEach {{ name }} in a Prompt Template becomes a socket."
    )
    g.group("Your idea")
    model, persona = g.add("LocalModel", model=WRITER), g.add("LoadPrompt", name="prompt-writer")
    idea = g.host("PrimitiveString", "Idea", value="a lighthouse in a storm")
    request = g.add("PromptTemplate", template="Write an image prompt for: {{ idea }}", idea=idea)
    g.group("The prompt")
    asked = g.add("Message", "Example: request", text="Write an image prompt for: a fox")
    shown = "A red fox curled on fresh snow, low winter sun, frost on its fur, wildlife photograph."
    chat = g.add("Message", "Example: reply", role="assistant", text=shown, chat=asked)
    writer = g.add(
        "LLM", model=model, system=persona, prompt=request, chat=chat, temperature=0.7, max_tokens=150
    )
    g.preview(writer[1], "Answer")
    return g


def plan_then_act() -> Example:
    g = Example(
        note="The first LLM has no tools, and writes a plan. The loop then carries it out.\n\nAgent's "
        "planning_interval does the same in one node, and can plan again as it goes."
    )
    g.group("Plan")
    model, persona = g.add("LocalModel", model=WRITER), g.add("LoadPrompt", name="planner")
    task = g.add("PromptTemplate", "Task", template="A print costs $17. What do 46 prints cost?")
    planner = g.add("LLM", "Plan", model=model, system=persona, prompt=task, temperature=0, max_tokens=120)
    g.group("Carry it out")
    brief = g.add("PromptTemplate", template="{{ task }}\n\nA plan:\n{{ plan }}", task=task, plan=planner[1])
    start, calculator = g.add("LoopStart"), g.add("CalculatorTool")
    think = g.add("LLM", "Think", model=model, prompt=brief, temperature=0, chat=start[1], tools=[calculator])
    g.preview(g.add("LoopEnd", flow=start, chat=g.add("RunTools", chat=think)), "Answer")
    return g


EXAMPLES = [starter_loop, starter_agent, toggle_side_by_side, improve_my_prompt, plan_then_act]
