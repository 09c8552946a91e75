"""A ring of links that fail and recover, seen through noisy probes of two links each."""

from random import Random

from benchmarks.workloads.instance import Instance, log, text

FAILURE_RATE = 0.002
RECOVERY_RATE = 0.05
RELIABILITY = 0.99


def noisy_ring(links: int, size: int, rng: Random) -> Instance:
    """Return `size` probes, one a step and each path in turn, under the true rates.

    A link fails a third of the way through, so that even the shortest log has an outage.
    """
    paths = [(link, (link + 1) % links) for link in range(links)]
    model = [
        *(f"define path{first} = link{first} & link{second}" for first, second in paths),
        f"eps(*) = {FAILURE_RATE}",
        f"eps(~*) = {RECOVERY_RATE}",
        f"reliability(*) = {RELIABILITY}",
    ]
    up, rows = [True] * links, []
    for time in range(size):
        if time == size // 3:
            up[rng.randrange(links)] = False
        first, second = paths[time % links]
        right = rng.random() < RELIABILITY
        rows.append((time, f"path{first}", (up[first] and up[second]) == right))
        up = [was != (rng.random() < (FAILURE_RATE if was else RECOVERY_RATE)) for was in up]
    return Instance({"ring.scn": text(model), "probes.csv": log(rows)})
