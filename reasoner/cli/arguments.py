"""The commands and their options."""

import argparse
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from reasoner import __version__


class Command(NamedTuple):
    """What a command answers, the options that it takes, and an example."""

    summary: str
    options: tuple[str, ...]
    example: str


COMMANDS = {
    "explain": Command(
        "say what changed and when, and list the likeliest explanations",
        (
            "--top",
            "--candidates",
            "--first-order",
            "--steps",
            "--exact",
            "--with",
            "--html",
            "--full",
            "--limit",
            "--jobs",
        ),
        'reasoner explain -e "[0] a; [15] b; [20] ~a | ~b"',
    ),
    "count": Command(
        "count the candidates, exactly",
        ("--with", "--limit", "--jobs"),
        'reasoner count -e "[0] a & b & c; [5] ~a | ~b | ~c"',
    ),
    "check": Command(
        "tell whether some surprises are an explanation, minimal and compact",
        ("-s", "--with", "--full", "--limit"),
        'reasoner check -e "[0] a; [5] ~a" -s "<a, 2, 5>"',
    ),
    "query": Command(
        "give the probability of a timed formula, and a verdict",
        ("-q", "--exact", "--with", "--full", "--limit"),
        'reasoner query -e "[0] a; [20] ~a" -q "[5] a" -q "<a, 0, 10>"',
    ),
    "timeline": Command(
        "give each variable's probability at each of its relevant times, or on a grid",
        ("--every", "--only", "--exact", "--with", "--html", "--full", "--limit", "--jobs"),
        'reasoner timeline -e "[0] a; [15] b; [20] ~a | ~b"',
    ),
    "durations": Command(
        "give the time that each variable spent in each value, with a 90% range",
        ("--only", "--by", "--exact", "--html", "--full", "--jobs"),
        'reasoner durations -e "[0] up; [40] ~up; [60] up; [100] up" --by 50',
    ),
    "next": Command(
        "say which name to read next, by what its reading would tell",
        ("--at", "--only", "--exact", "--full"),
        'reasoner next -e "[0] a; [15] b; [20] ~a | ~b"',
    ),
    "watch": Command(
        "follow a growing log, and say when a value has become sure",
        ("--sure", "--watched"),
        'reasoner watch -e "eps(up) = 0.01; reliability(up) = 0.95" - --sure 0.99',
    ),
    "fit": Command(
        "find the maximum-likelihood rates, as statements",
        ("--exact",),
        'reasoner fit -e "[0, 40] a; [41, 50] ~a; [51, 90] a"',
    ),
    "interpret": Command(
        "list the likeliest interpretations of conflicting hypotheses",
        (
            "--top",
            "--level",
            "--no-alternatives",
            "--optional",
            "--ranking-only",
            "--exact",
            "--with",
            "--html",
            "--full",
            "--limit",
            "--jobs",
        ),
        'reasoner interpret -e "hypothesis G weight 2; hypothesis H weight 3; conflict G, H"',
    ),
    "facts": Command(
        "print the ASP facts, headed by the clingo command that runs them",
        ("--level", "--no-alternatives", "--optional"),
        'reasoner facts -e "[0] a; [15] b; [20] ~a | ~b"',
    ),
}


def _number(
    kind: Callable[[str], float], least: float, what: str, most: float = 10**18 - 1
) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if least <= kind(text) <= most:
                return kind(text)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected {what}, not {text!r}")

    return convert


def _constant(text: str) -> tuple[str, str]:
    name, equals, term = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected a name and a value, as in k=2, not {text!r}")
    return name.strip(), term


_POSITIVE = _number(int, 1, "a whole number from 1 up")

_OPTIONS: dict[str, dict[str, Any]] = {
    "--candidates": {
        "action": "store_true",
        "help": "list candidates, and do not merge their windows",
    },
    "--first-order": {"action": "store_true", "help": "give the paper's approximate probabilities"},
    "--steps": {"action": "store_true", "help": "show relevant times, PERS and MaxCons"},
    "-s": {
        "dest": "surprises",
        "required": True,
        "help": 'the surprises, as in "<a,0,15>, <~c,5,20>"',
    },
    "-q": {
        "dest": "formulas",
        "action": "append",
        "required": True,
        "metavar": "FORMULA",
        "help": "a timed formula; may be repeated",
    },
    "--sure": {
        "type": _number(float, 0.5, "a probability from 0.5 to 1", 1),
        "default": 0.9,
        "metavar": "P",
        "help": "how sure a value must be to be reported (default: 0.9)",
    },
    "--watched": {
        "dest": "formulas",
        "action": "append",
        "default": [],
        "metavar": "FORMULA",
        "help": "a formula with no stamp, to report on too; may be repeated",
    },
    "--level": {
        "type": _number(int, 0, "a level from 0 up"),
        "metavar": "M",
        "help": "the level to interpret (default: the top one)",
    },
    "--no-alternatives": {
        "dest": "alternatives",
        "action": "store_false",
        "help": "generate no alternatives",
    },
    "--optional": {
        "action": "store_true",
        "help": "let any hypothesis be left out, as when weights are odds",
    },
    "--ranking-only": {
        "action": "store_true",
        "help": "skip the count, the probabilities and the marginals",
    },
    "--with": {
        "dest": "extensions",
        "action": "append",
        "default": [],
        "metavar": "FILE.lp",
        "help": "add ASP rules, or a ready extension: fewest, latest or penalty; may be repeated",
    },
    "-c": {
        "dest": "constants",
        "type": _constant,
        "action": "append",
        "metavar": "NAME=TERM",
        "help": "set a constant of those rules; may be repeated",
    },
    "--every": {"metavar": "LENGTH", "help": "on a grid from the first stamp, as in 10 or 5min"},
    "--only": {
        "action": "append",
        "default": [],
        "metavar": "NAME",
        "help": "a variable or a defined name, with * for any text; may be repeated",
    },
    "--by": {"metavar": "PERIOD", "help": "hour, day, week, month, or a length as in 100 or 6h"},
    "--at": {"metavar": "TIME", "help": "when (default: one step after the last stamp)"},
    "--html": {"metavar": "FILE", "help": "also write a self-contained page"},
    "--full": {"action": "store_true", "help": "leave nothing out of a long text report"},
    "--limit": {
        "type": _POSITIVE,
        "metavar": "N",
        "help": "the work budget: answers listed for each part",
    },
    "--jobs": {
        "type": _POSITIVE,
        "metavar": "N",
        "help": "solve independent parts in N processes (default: up to 8, for long work)",
    },
}
_EITHER: dict[str, list[tuple[str, object, str]]] = {
    "reading": [
        ("--samples", "samples", "a row holds at its time only"),
        ("--events", "events", "a row holds until that name's next"),
    ],
    "day_first": [
        ("--day-first", True, "01/02/2026 is in February"),
        ("--month-first", False, "01/02/2026 is in January"),
    ],
}
_TABLES = {
    "explain": "the likely changes",
    "timeline": "them",
    "durations": "them",
    "interpret": "the hypotheses",
}
_EXACTNESS = [
    ("--exact", True, "refuse, where a figure would have to be approximated"),
    ("--approximate", False, "approximate even where there is no need, to check that route"),
]
_FLAGS = {"-s": ["-s", "--surprises"], "-q": ["-q", "--query"], "--watched": ["-q", "--query"]}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\n  = help: see `{self.prog} --help`\n")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options, with the command's name as `command`; or exit with help or an error."""
    name = arguments[0] if arguments else ""
    if name not in COMMANDS:
        parser = _main_parser()
        parser.parse_args(arguments[:1])
        parser.error("the command comes first")
    parser = _command_parser(name)
    options = parser.parse_intermixed_args(arguments[1:])
    if not (options.inputs or options.texts or options.log_files):
        parser.error("there is no input: give a file, `-` for standard input, or `-e TEXT`")
    options.command = name
    return options


def _main_parser() -> _Parser:
    commands = "\n".join(f"  {name:<11}{command.summary}" for name, command in COMMANDS.items())
    parser = _Parser(
        prog="reasoner",
        description="Explain unpredicted change, and interpret conflicting hypotheses.\n\n"
        f"commands:\n{commands}",
        epilog=f"example:\n  {COMMANDS['explain'].example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "command", choices=COMMANDS, metavar="COMMAND", help="each has its own --help"
    )
    parser.add_argument("--version", action="version", version=f"reasoner {__version__}")
    return parser


def _command_parser(name: str) -> _Parser:
    summary, options, example = COMMANDS[name]
    parser = _Parser(
        prog=f"reasoner {name}",
        usage="%(prog)s INPUT... [options]",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a scenario, a log (.csv, .tsv, .log, .jsonl, .parquet), or - for standard input",
    )
    add(
        "-e",
        dest="texts",
        action="append",
        default=[],
        metavar="TEXT",
        help="statements; may be repeated",
    )
    for option in options:
        if option == "--top":
            group = parser.add_mutually_exclusive_group()
            top, text = _POSITIVE, "how many to list (default: 10)"
            if name == "explain":
                top = _number(int, 0, "a whole number from 0 up")
                text = f"{text}; 0 gives only the likely changes, sooner"
            group.add_argument("--top", type=top, default=10, metavar="K", help=text)
            group.add_argument("--all", action="store_true", help="list them all")
        elif option == "--exact":
            group = parser.add_mutually_exclusive_group()
            for flag, exact, text in _EXACTNESS:
                group.add_argument(flag, dest="exact", action="store_const", const=exact, help=text)
        else:
            add(*_FLAGS.get(option, [option]), **_OPTIONS[option])
        if option == "--with":
            add("-c", "--const", **_OPTIONS["-c"])
    if name != "facts":
        formats = parser.add_mutually_exclusive_group()
        formats.add_argument("--json", action="store_true", help="print JSON")
    if name in _TABLES:
        formats.add_argument("--csv", action="store_true", help=f"print {_TABLES[name]} as a table")
    seconds = _number(float, math.ulp(0), "seconds above 0")
    add("--timeout", type=seconds, metavar="SECONDS", help="then print what was found, and exit 3")
    _add_log_options(parser)
    return parser


def _add_log_options(parser: _Parser) -> None:
    logs = parser.add_argument_group("logs", "A column C is a heading, or a number from 1.")
    add = logs.add_argument
    add(
        "--log",
        dest="log_files",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="read these as logs, whatever their suffix",
    )
    for role in ("time", "start", "end", "value"):
        add(f"--{role}-column", metavar="C", help=f"the column with each row's {role}")
    add(
        "--name-column",
        dest="name_columns",
        action="append",
        default=[],
        metavar="C",
        help="a column of the name; may be repeated",
    )
    for dest, choices in _EITHER.items():
        group = logs.add_mutually_exclusive_group()
        for flag, value, text in choices:
            group.add_argument(flag, dest=dest, action="store_const", const=value, help=text)
    add("--wide", action="store_true", help="each column is a name")
    add("--epoch", choices=("s", "ms", "us", "ns"), help="numbers are Unix times in this unit")
    add("--zone", help="of dates with no offset, in scenarios too, as in Europe/Berlin")
    add("--skip-bad-rows", action="store_true", help="count bad rows and go on")
