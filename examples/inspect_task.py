"""A board as a task of Inspect AI: inspect eval examples/inspect_task.py -T board=FOLDER"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from engine_bridge import read_board


@task
def households(board: str) -> Task:
    opened = read_board(board)
    return Task([Sample(opened.prompt(h, "json").text, id=h.id) for h in opened.households])
