"""Compare `timeline --approximate` with the exact marginals, on inputs that allow both."""

import sys
import time
from collections.abc import Callable
from functools import partial
from random import Random

import reasoner
from benchmarks.console import common_options, heading, positive, row
from benchmarks.workloads import histories, probes

Inputs = list[reasoner.Text]


def _network(links: int, rng: Random) -> Inputs:
    log, _ = probes.simulate(probes.random_network(links, rng), 3000, rng)
    files = probes.noisy_files(log, 0.01, rng)
    return [reasoner.Text(text, name, name.endswith(".csv")) for name, text in files.items()]


def _entangled(size: int, rate: float, rng: Random) -> Inputs:
    return [reasoner.Text(histories.entangled(size, rng, rate).text())]


CASES: dict[str, Callable[[Random], Inputs]] = {
    **{f"3,000 probes over {n} links, 1% wrong": partial(_network, n) for n in (12, 18)},
    **{
        f"100 disjunctions on {n} fluents, at a rate of {rate}": partial(_entangled, n, rate)
        for n, rate in ((14, 0.01), (20, 0.001), (20, 0.01))
    },
}


def main() -> int:
    """Print a row for each kind of input."""
    parser = common_options("benchmarks.approximation", __doc__, timeout=300)
    parser.add_argument("--trials", type=positive, default=3, metavar="N", help="of each kind")
    options = parser.parse_args()
    heading("Input", "Worst error", "Last move", "Refused", "Exactly", "Approximately")
    for name, generate in CASES.items():
        errors, drifts, seconds = [], [], {True: 0.0, False: 0.0}
        for seed in range(options.seed, options.seed + options.trials):
            inputs, found = generate(Random(seed)), []
            for exact in seconds:
                started = time.perf_counter()
                try:
                    found.append(reasoner.timeline(*inputs, exact=exact))
                except reasoner.LimitError:
                    break
                finally:
                    seconds[exact] += (time.perf_counter() - started) / options.trials
            if len(found) == 2:
                pairs = zip(*(own.records() for own in found))
                errors.append(max(abs(x["probability"] - y["probability"]) for x, y in pairs))
                drifts.append(found[1].drift or 0)
        figures = (f"{max(own):.4f}" if own else "-" for own in (errors, drifts))
        refused = f"{options.trials - len(errors)} of {options.trials}"
        row(name, *figures, refused, *(f"{own:.1f} s" for own in seconds.values()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
