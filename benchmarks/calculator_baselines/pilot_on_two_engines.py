"""`pilot`, with each tool call as one Simulation on one of two spawned, plain engines."""

import asyncio
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import plain_engine

from engine_bridge import Calculator, Evaluation, read_board
from engine_bridge._calls.tool import tool_result
from engine_bridge._calls.variables import PLURALS
from pilot._cli import main

if __name__ == "__main__":
    board = read_board(sys.argv[sys.argv.index("--board") + 1])
    spawn = multiprocessing.get_context("spawn")
    engines = ProcessPoolExecutor(2, spawn, plain_engine.load, (dict(board.conventions),))

    async def acall(calculator: Calculator, arguments: str) -> dict:
        call, catalogue = calculator.normalize(arguments), calculator.catalogue()
        job = engines.submit(plain_engine.simulate, call.situation, call.variables, call.period)
        values = {
            name: dict(zip(call.situation[PLURALS[catalogue[name].entity]], column, strict=True))
            for name, column in (await asyncio.wrap_future(job)).items()
        }
        return tool_result(call, Evaluation(values=values), catalogue)

    Calculator.acall = acall
    Calculator.warm = lambda _: [engines.submit(bool) for _ in range(2)]
    with engines:
        sys.exit(main(sys.argv[1:]))
