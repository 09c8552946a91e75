"""Run one command, and print its seconds, peak bytes and exit code as JSON.

Usage: `launcher.py TIMEOUT STDOUT_FILE COMMAND...`. The exit code is null after a timeout.

This is a process of its own because a child's peak memory starts at its parent's, and the harness
holds whole instances.
"""

import json
import os
import signal
import sys
import time
from contextlib import suppress


def launch(timeout: float, output: str, command: list[str]) -> tuple[float, int, int | None]:
    """Run `command` in a process group, so that a timeout ends its own children too."""
    redirect = (os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ, file_actions=[redirect], setpgroup=0)

    def stop(*_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)

    for reason in signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        signal.signal(reason, stop)
    signal.setitimer(signal.ITIMER_REAL, timeout)
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    if seconds >= timeout:
        return timeout, peak, None
    return seconds, peak, os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    print(json.dumps(launch(float(sys.argv[1]), sys.argv[2], sys.argv[3:])))
