"""Graphs around a scripted model."""

from dataclasses import dataclass

from scripts.graphs import Graph, Node


@dataclass
class Loop:
    start: Node
    llm: Node
    act: Node
    end: Node


class Wired(Graph):
    def __init__(self, server):
        super().__init__()
        self.model = self.add(
            "ApiModel", provider="openai-compatible", model="m", base_url=f"{server.url}/v1"
        )

    def llm(self, **inputs):
        return self.add("LLM", **{"model": self.model, "prompt": "Hi"} | inputs)

    def agent(self, **inputs):
        return self.add("Agent", **{"model": self.model, "prompt": "Hi"} | inputs)

    def loop(self, max_steps=10, **inputs):
        start = self.add("LoopStart", max_steps=max_steps)
        llm = self.llm(chat=start[1], **{"tools": [self.add("CalculatorTool")]} | inputs)
        act = self.add("RunTools", chat=llm)
        return Loop(start, llm, act, self.add("LoopEnd", flow=start, chat=act))

    def runner(self, kind, **inputs):
        """An Agent or a canvas loop. The first three outputs of both are answer, chat and images."""
        return self.agent(**inputs) if kind == "agent" else self.loop(**inputs).end

    def logged(self, value, label):
        return self.host("Logged", value=value, label=label)


def last(body):
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def results(body):
    return [message["content"] for message in body["messages"] if message["role"] == "tool"]


def with_stand_ins(prompt, server):
    """For what cannot be had in a test: a checkpoint, and the model that the example names."""
    served = {"provider": "openai-compatible", "model": "m", "base_url": f"{server.url}/v1"}
    for node in prompt.values():
        if node["class_type"] in ("CheckpointLoaderSimple", "CLIPTextEncode", "KSampler", "VAEDecode"):
            node["class_type"] = f"StandIn{node['class_type']}"
        elif node["class_type"] in ("ToolLoop_LocalModel", "ToolLoop_ApiModel"):
            node |= {"class_type": "ToolLoop_ApiModel", "inputs": served}
    return prompt


def echo(g, name, through="Fussy"):
    return g.add("GraphTool", name=name, result=g.host(through, text=g.add("Argument", name="text")))


def live(run, kind):
    return [event for event in run.of_type("toolloop.live") if event["type"] == kind]
