"""The experiment of arXiv 2407.04997, as the compare-calling-modes workflow runs it."""

from scripts.examples.agents import compare_calling_modes

from .rig import host

if __name__ == "__main__":
    with host() as comfy:
        graph = compare_calling_modes()
        print(*comfy.run(graph).shown(graph.titled("Table")))
