"""One sensor, read at every step or at odd times."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from benchmarks.workloads.instance import Instance, log, text

RATE = 0.002
RELIABILITY = 0.9


def reliable_log(size: int, rng: Random) -> Instance:
    """Return a log of `size` true samples."""
    return Instance({"model.scn": f"eps(*) = {RATE}\n", "door.csv": log(_samples(size, 1, rng))})


def noisy_log(size: int, rng: Random) -> Instance:
    """Return a log of `size` samples, some of them wrong."""
    model = text([f"eps(*) = {RATE}", f"reliability(*) = {RELIABILITY}"])
    return Instance({"model.scn": model, "door.csv": log(_samples(size, RELIABILITY, rng))})


def noisy_statements(size: int, rng: Random) -> Instance:
    """Return `size` unreliable observations, some of them wrong."""
    readings = [
        f"[{time}] {'~' * (not value)}{name} @ {RELIABILITY}"
        for time, name, value in _samples(size, RELIABILITY, rng)
    ]
    return Instance({"input.scn": text([f"eps(*) = {RATE}", *readings])})


def labelled_log(values: int, size: int, rng: Random, known: bool = True) -> Instance:
    """Return `size` noisy samples of so many values. Unless `known`, the rates are to be fitted."""

    def perhaps_another(value: int, chance: float) -> int:
        return (value + rng.randrange(1, values)) % values if rng.random() < chance else value

    rows, state = ["time,name,value"], 0
    for time in range(size):
        rows.append(f"{time},sensor,v{perhaps_another(state, 1 - RELIABILITY)}")
        state = perhaps_another(state, RATE)
    model = [f"eps(*) = {RATE}", f"reliability(*) = {RELIABILITY}"]
    files = {"model.scn": text(model if known else ["reliability(*) = ?"]), "log.csv": text(rows)}

    def statements() -> dict[str, str]:
        cells = (row.split(",") for row in rows[1:])
        lines = (
            f"[{time}] {'~' * (value == 'v0')}{name} @ {RELIABILITY}" for time, name, value in cells
        )
        return {"input.scn": text([model[0], *lines])}

    problem = {"values": values, "rate": RATE, "reliability": RELIABILITY}
    # Only for a Boolean does `@` say what a reliability does, and it cannot be fitted.
    return Instance(files, problem, statements if known and values == 2 else None)


def mode_samples(size: int, rng: Random) -> Instance:
    """Return `size` noisy samples of four values, about a minute apart and stamped in ms."""
    rows, mode = ["time,name,value"], 0
    for stamp in _stamps(size, rng):
        mode = (mode + (rng.random() < 10 * RATE)) % 4
        rows.append(
            f"{stamp},mode,v{(mode + (rng.random() > RELIABILITY) * rng.randrange(1, 4)) % 4}"
        )
    return Instance({"model.scn": f"reliability(*) = {RELIABILITY}\n", "log.csv": text(rows)})


def mode_events(size: int, rng: Random) -> Instance:
    """Return `size` changes among four values, stamped likewise."""
    rows = (f"{stamp},mode,v{i % 4}" for i, stamp in enumerate(_stamps(size, rng)))
    return Instance({"log.csv": text(["last_changed,name,value", *rows])})


def _stamps(size: int, rng: Random) -> Iterator[str]:
    moment = datetime(2026, 1, 1)
    for _ in range(size):
        moment += timedelta(seconds=rng.uniform(30, 90))
        yield moment.isoformat(timespec="milliseconds")


def _samples(size: int, reliability: float, rng: Random) -> Iterator[tuple[int, str, bool]]:
    state = True
    for time in range(size):
        yield time, "door", state == (rng.random() < reliability)
        state ^= rng.random() < RATE
