"""Gather the readings that are likelier wrong than right, of which a long log has very many."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from grammar import Place
from reasoner.arrays import Bools, Floats, Ints, bounds, groups, stack, take
from reasoner.model.blocks import Block
from reasoner.model.scenario import Scenario
from reasoner.results.explanations import WrongReadings


class _Rows(NamedTuple):
    numbers: Ints
    """Among all of the scenario's readings."""
    subjects: Ints
    """The symbol that each is about, or -1 if there is not just one."""
    columns: Ints
    lines: Ints
    files: Ints
    times: Ints


def wrong_readings(scenario: Scenario, chances: Floats, exact: Bools) -> WrongReadings:
    """Given the probability that each reading is wrong, return them by time and then by place."""
    blocks = [own.block for own in scenario.readings]
    firsts = bounds(np.array([len(block.rows) for block in blocks], np.int64))
    numbers, files = (chances > 0.5 + 1e-9).nonzero()[0], dict[str, int]()
    several = [_Rows(*[numbers[:0]] * len(_Rows._fields))]
    for i, own in groups(firsts.searchsorted(numbers, "right") - 1):
        block = blocks[i].select(numbers[own] - firsts[i])
        several.append(_rows(scenario, block, numbers[own], files))
    rows = stack(several)
    rows = rows._replace(files=np.argsort(np.argsort(list(files)))[rows.files])
    rows = take(rows, np.lexsort(rows[1:]))

    shown = {hidden: name for name, hidden in scenario.rows.hidden.items()}
    names = [*(shown.get(name, name) for name in scenario.symbols.names), None]
    return WrongReadings(
        list(map(scenario.clock.moment, rows.times.tolist())),
        np.array(sorted(files), object)[rows.files].tolist(),
        rows.lines.tolist(),
        np.array(names, object)[rows.subjects].tolist(),
        chances[rows.numbers].tolist(),
        exact[rows.numbers].tolist(),
        partial(_place, blocks, firsts, rows.numbers),
    )


def _rows(scenario: Scenario, block: Block, numbers: Ints, files: dict[str, int]) -> _Rows:
    """Describe a block's readings, and number any new files."""
    if block.locate == scenario.rows.place:  # A row's place takes long to write out.
        series = scenario.rows.series
        known = np.array([files.setdefault(own.file, len(files)) for own in series])
        lines = np.concatenate([own.lines for own in series])[block.rows]
        where: Sequence[Ints] = (
            0 * lines + 1,
            lines,
            known[scenario.rows.firsts.searchsorted(block.rows, "right") - 1],
        )
    else:
        places = map(block.locate, block.rows.tolist())
        written = [(p.column, p.line, files.setdefault(p.file, len(files))) for p in places]
        where = tuple(np.array(written).T)
    about = np.array(scenario.symbols.subjects, np.int64)[block.atoms()]
    subjects = about.max(axis=1, initial=-1)
    subjects[(about != subjects[:, None]).any(axis=1)] = -1
    times = np.min([own.starts for own in block.stamped] or [0 * numbers], axis=0)
    return _Rows._make([numbers, subjects, *where, times])


def _place(blocks: list[Block], firsts: Ints, numbers: Ints, row: int) -> Place:
    i = int(firsts.searchsorted(numbers[row], "right")) - 1
    return blocks[i].place(numbers.item(row) - firsts.item(i))
