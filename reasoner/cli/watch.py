"""The `watch` command, which prints as it goes."""

import gc
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress

from grammar.errors import InputError, printable
from reasoner.cli.commands import inputs_of, log_options
from reasoner.cli.streams import say
from reasoner.errors import Contradiction, Timeout
from reasoner.inputs import is_log
from reasoner.live.following import Lines, drain, follow
from reasoner.live.monitor import Monitor
from reasoner.reports import alerts
from reasoner.results.alerts import Alert

_SILENCE = 2.0  # Seconds: longer than most writers take between rows, and short for an alert.


def watch(options: Namespace) -> None:
    """Print alerts and notices until the log ends, or an exception does."""
    gc.enable()  # The other commands end before their garbage matters.
    log = _log(options)
    if log == "-" and sys.stdin is None:
        raise InputError("standard input is closed", None, "name a file")
    given = vars(options)
    others = {key: [own for own in given[key] if own != log] for key in ("inputs", "log_files")}
    name = "<stdin>" if log == "-" else log
    monitor = Monitor(
        *inputs_of(Namespace(**given | others)),
        sure=options.sure,
        formulas=options.formulas,
        logs=log_options(options),
        name=name,
    )
    source = drain(lambda: sys.stdin.buffer, name) if log == "-" else follow(log)
    try:
        for alert in _alerts(monitor, source):
            _tell(monitor)
            line = alerts.json_line(alert) if options.json else alerts.text(alert, monitor.clock)
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()
        monitor.close()
    except (InputError, Contradiction):
        raise
    except BaseException:
        with suppress(InputError, Contradiction):  # The rest of the log might have resolved it.
            monitor.close()
        raise
    finally:
        _tell(monitor)


def _alerts(monitor: Monitor, source: Iterable[Lines | None]) -> Iterator[Alert]:
    """Yield the alerts, taking a time's rows to be all there once the log falls silent or ends."""
    heard = time.monotonic()
    try:
        for arrived in source:
            if arrived:
                monitor.notices += [arrived.notice] * bool(arrived.notice)
                yield from monitor.read(arrived.lines, arrived.first, more=True)
                heard = time.monotonic()
            elif time.monotonic() - heard > _SILENCE:
                yield from monitor.flush()
            _tell(monitor)
    except Timeout:
        yield from monitor.flush()
        raise
    yield from monitor.flush()


def _log(options: Namespace) -> str:
    """Return the input that is the log: by `--log`, else by its suffix, else the last."""
    files: list[str] = options.inputs
    logs: list[str] = [name for name in options.log_files if not name.endswith(".scn")]
    logs += [name for name in files if is_log(name)]
    logs = logs or [name for name in files if not name.endswith(".scn")][-1:]
    if len(set(logs)) != 1:
        raise InputError(
            f"`watch` follows one log, and was given {len(set(logs)) or 'none'}",
            None,
            "write it as in `reasoner watch network.scn probes.csv`, or with `-` for a pipe",
        )
    return logs[0]


def _tell(monitor: Monitor) -> None:
    for notice in monitor.notices:
        say(f"notice: {printable(notice)}")
    monitor.notices.clear()
