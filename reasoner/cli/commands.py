"""Ask the API what the options ask, and put its answer into words."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import reasoner
from reasoner.errors import InputError
from reasoner.inputs import Input, LogFile, Text, load
from reasoner.logs.options import LogOptions
from reasoner.results.base import Result
from reasoner.results.explanations import Explanations
from reasoner.results.interpretations import Interpretations
from reasoner.run import checkpoint, expired

_PASSED_ON = (
    "candidates",
    "first_order",
    "steps",
    "surprises",
    "formulas",
    "every",
    "only",
    "by",
    "at",
    "level",
    "alternatives",
    "optional",
    "ranking_only",
    "exact",
    "extensions",
    "limit",
)


class Output(NamedTuple):
    """What there is to print and to save."""

    text: str
    notices: tuple[str, ...] = ()
    timed_out: bool = False
    page: str | None = None


def answer(options: Namespace) -> Output:
    """Run one command."""
    given = vars(options)
    keywords: dict[str, Any] = {key: given[key] for key in _PASSED_ON if key in given}
    if given.get("constants"):
        keywords["constants"] = dict(options.constants)
    if "top" in given:
        unlisted = options.csv and options.command == "explain"
        keywords["top"] = 0 if unlisted else None if options.all else options.top
    if options.command == "explain":
        keywords["brief"] = not (options.json or options.full or options.html)
    keywords["logs"] = log_options(options)
    if given.get("html"):
        _require_page(Path(options.html))
    result = getattr(reasoner, options.command)(*inputs_of(options), **keywords)
    if isinstance(result, str):
        return Output(result.rstrip("\n"))
    if not expired():
        checkpoint("writing the report")
    notices = result.notices
    if options.json:
        text = _dumps(result.to_json())
    elif given.get("csv"):
        text = _table(result).rstrip("\n")
        notices += tuple(_beyond_a_table(result))
    else:
        text = result.to_text(full=given.get("full") or given.get("all", False))
    page = result.to_html() if given.get("html") and not result.timed_out else None
    return Output(text, notices, result.timed_out, page)


def _table(result: Any) -> str:
    from reasoner.reports.csv import hypotheses

    return hypotheses(result) if isinstance(result, Interpretations) else str(result.to_csv())


def _beyond_a_table(result: Result) -> Iterator[str]:
    """Yield what the other formats say, and no row can."""
    if result.timed_out:
        yield "the time ran out, so the table is incomplete"
    if result.drift is not None:
        yield f"some figures are approximate, and last moved by at most {result.drift:.2g}"
    if isinstance(result, Interpretations) and not (result.proven or result.timed_out):
        yield "the search ran past the work budget (--limit), so a better set may exist"
    if isinstance(result, Explanations) and result.round_trips:
        name = result.round_trips[0].variable
        yield f"`{name}` likely changed and changed back, which no row can show"
    if isinstance(result, Explanations) and result.too_wide:
        name = result.too_wide[0]
        yield f"the likely changes of `{name}` and all that is tied to it are out of reach"


def _dumps(value: Any) -> str:
    """Encode JSON in pieces, since one long call would keep the watchdog from running."""
    if isinstance(value, dict):
        items = (f"{json.dumps(key)}: {_dumps(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list):
        step = 1 if len(value) < 1000 else 1000
        pieces = (
            json.dumps(value[i : i + step], check_circular=False)[1:-1]
            for i in range(0, len(value), step)
        )
        return f"[{', '.join(pieces)}]"
    return json.dumps(value)


def unanswered(options: Namespace) -> Output:
    """Return the output for a command whose time ran out before it found anything."""
    if getattr(options, "json", False):
        from reasoner.reports.json import UNANSWERED, timed_out

        return Output(json.dumps(UNANSWERED[options.command] | timed_out()), timed_out=True)
    if getattr(options, "csv", False):
        return Output("", ("the time ran out before anything was found",), timed_out=True)
    comment = {"facts": "% ", "fit": "# "}.get(options.command, "")
    return Output(
        f"{comment}Incomplete: the time ran out before anything was found.", timed_out=True
    )


def save(page: str, path: Path) -> None:
    """Write a page so that a failure leaves any old file whole."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(page, "utf-8", "backslashreplace")
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"cannot write `{path}`: {error.strerror}", None, "choose another path"
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _require_page(path: Path) -> None:
    """Keep `--html cats.scn` from replacing a scenario, and `--html /dev/null` a device."""
    if os.path.exists(path) and not (
        os.path.isfile(path)
        and (path.suffix.lower() in (".html", ".htm") or not os.path.getsize(path))
    ):
        raise InputError(
            f"`--html` would replace `{path}`, which is not a page", None, "name an .html file"
        )


def log_options(options: Namespace) -> LogOptions:
    """Return what a command line says of how to read logs."""
    given: dict[str, Any] = vars(options) | {"name_columns": tuple(options.name_columns)}
    return LogOptions(**{field.name: given[field.name] for field in fields(LogOptions)})


def inputs_of(options: Namespace) -> list[Input]:
    def file(name: str, log: bool) -> Input:
        if name == "-":
            if sys.stdin is None:
                raise InputError("standard input is closed", None, "name a file, or use `-e TEXT`")
            return load(sys.stdin.buffer, "<stdin>", log)
        return LogFile(name) if log and not name.endswith(".scn") else Path(name)

    several = len(options.texts) > 1
    return [
        *(file(name, False) for name in dict.fromkeys(options.inputs)),
        *(file(name, True) for name in dict.fromkeys(options.log_files)),
        *(
            Text(text, f"<-e {i}>" if several else "<-e>")
            for i, text in enumerate(options.texts, 1)
        ),
    ]
