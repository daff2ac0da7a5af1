"""Turns a Simulation of one situation into one of many copies. Used in the engine's processes.

The engine takes quadratic time to read a situation, which for thousands of people is longer than
calculating it. Copies need no reading: their arrays are the first one's, repeated.
"""

from typing import Any

import numpy as np


def multiply(simulation: Any, copies: int) -> None:
    """Call it before anything is calculated."""
    if copies == 1:
        return
    for population in simulation.populations.values():
        size = population.count
        places = np.tile(np.arange(size), copies)
        for holder in population._holders.values():
            arrays = holder._memory_storage._arrays
            for key, array in list(arrays.items()):
                arrays[key] = array[places]
        if not population.entity.is_person:
            roles, units = population.members_role, population.members_entity_id
            population.members_entity_id = (np.arange(copies)[:, None] * size + units).ravel()
            population.members_role = np.tile(roles, copies)
            population.members_position = population._ordered_members_map = None
        population.count = size * copies
        population.ids = [str(number) for number in range(population.count)]
    simulation._fast_cache.clear()
