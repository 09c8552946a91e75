"""The `watch` command, which prints as it goes."""

import gc
import sys
from argparse import Namespace
from contextlib import suppress

from grammar.errors import InputError, printable
from reasoner.cli.commands import inputs_of, log_options
from reasoner.cli.streams import say
from reasoner.errors import Contradiction
from reasoner.inputs import is_log
from reasoner.live.following import drain, follow
from reasoner.live.monitor import Monitor
from reasoner.reports import alerts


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
    try:
        for lines, first, notice in (
            drain(lambda: sys.stdin.buffer, name) if log == "-" else follow(log)
        ):
            monitor.notices += [notice] * bool(notice)
            for alert in monitor.read(lines, first):
                _tell(monitor)
                line = (
                    alerts.json_line(alert) if options.json else alerts.text(alert, monitor.clock)
                )
                sys.stdout.write(f"{line}\n")
                sys.stdout.flush()
            _tell(monitor)
        monitor.close()
    except (InputError, Contradiction):
        raise
    except BaseException:
        with suppress(InputError, Contradiction):  # The rest of the log might have resolved it.
            monitor.close()
        raise
    finally:
        _tell(monitor)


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
