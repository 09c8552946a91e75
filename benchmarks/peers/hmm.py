"""Read one sensor's log with pandas, and smooth and decode it, or fit it, with hmmlearn."""

import sys
from pathlib import Path

import numpy as np
import pandas
from hmmlearn.hmm import CategoricalHMM

from benchmarks.peers.exchange import Answer, deliver, problem


def staying(chance: float, values: int) -> np.ndarray:
    """Return the matrix that keeps a value with this chance, and else takes any other alike."""
    return np.where(np.eye(values, dtype=bool), chance, (1 - chance) / (values - 1))


def answer(task: str, values: int, rate: float, reliability: float) -> Answer:
    """Return the fitted reliability, or how many changes the likeliest history has."""
    log = pandas.read_csv(Path(sys.argv[-1]).with_name("log.csv"), dtype={"value": "category"})
    readings = log["value"].cat.codes.to_numpy(np.int64)[:, None]
    model = CategoricalHMM(values, implementation="scaling", init_params="", n_iter=1000)
    model.startprob_ = np.full(values, 1 / values)
    if task == "fit":
        model.transmat_, model.emissionprob_ = staying(0.99, values), staying(0.8, values)
        model.fit(readings)
        shares = model.get_stationary_distribution()
        return {"estimate": float(shares @ model.emissionprob_.diagonal())}
    model.transmat_, model.emissionprob_ = staying(1 - rate, values), staying(reliability, values)
    model.predict_proba(readings)
    return {"estimate": int(np.count_nonzero(np.diff(model.predict(readings))))}


if __name__ == "__main__":
    deliver(answer(sys.argv[1], **problem()))
