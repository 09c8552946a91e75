"""What every result can do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

Record = dict[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(ABC):
    """An answer. It prints as the text report, and draws itself in a notebook."""

    notices: tuple[str, ...] = ()
    """What was chosen or left out while reading the input."""
    logs: tuple[str, ...] = ()
    """For each log, a line on how it was read."""
    timed_out: bool = False
    """The deadline cut the work short, and this is what had been found."""
    drift: float | None = None
    """If some figures are approximate, the most that the last tightening moved a probability."""

    @property
    def exact(self) -> bool:
        """Whether no figure is approximate."""
        return self.drift is None

    @abstractmethod
    def records(self) -> list[Record]:
        """Return the answer as flat rows, ready for `pandas.DataFrame`."""

    def to_json(self) -> Record:
        """Return what `--json` prints."""
        return dict(self._report("json").document(self))

    def to_html(self) -> str:
        """Return a self-contained page."""
        return str(self._report("html.page").page(self))

    def to_text(self, full: bool = False) -> str:
        """Return the text report. Unless `full`, it cuts long lists, and says so."""
        return str(self._report("text.report").report(self, full))

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return str(self._report("html.page").fragment(self))

    def _csv(self, columns: Sequence[str], rows: Iterable[Record]) -> str:
        return str(self._report("csv").table(columns, rows))

    @staticmethod
    def _report(name: str) -> Any:
        # Reports read results, not the other way round, and plotting takes long to import.
        return import_module(f"reasoner.reports.{name}")


@dataclass(frozen=True)
class Weighed:
    """Something with a probability, which is `None` where it is out of reach."""

    log10_probability: float | None = field(kw_only=True)
    """Finite even where `probability` underflows."""
    exact: bool = field(default=True, kw_only=True)
    """Otherwise it is approximate."""

    @property
    def probability(self) -> float | None:
        """The probability as a float."""
        return None if self.log10_probability is None else 10.0**self.log10_probability


def greatest(drifts: Iterable[float | None]) -> float | None:
    """Return the drift of a whole, given those of its parts."""
    return max((drift for drift in drifts if drift is not None), default=None)


def log10_probability(log_weight: float, log_total: float | None) -> float | None:
    """Turn a weight and a total, both natural logarithms, into a `Weighed`'s figure."""
    return None if log_total is None else min(0.0, (log_weight - log_total) / math.log(10))
