"""After each row, a monitor has the probabilities that `query` gives on the rows so far."""

import random

import pytest

from reasoner import Contradiction, LogOptions, Text, query
from reasoner.live.monitor import Monitor

MODES = ("x", "y", "z")


class Case:
    """A random scenario, and a log for it."""

    def __init__(self, seed, clock, events, causal):
        self.rng = rng = random.Random(seed)
        self.clock, self.events = clock, events
        self.booleans, self.many = list("abcd"[: rng.randint(2, 4)]), rng.random() < 0.5
        self.start = rng.choice([0, 1, 4])
        self.lines = ["variable m in {x, y, z}", f"eps(m) = {self.rate()}"] * self.many
        self.lines += [f"define p = {self.formula()}", f"define q = p | {self.formula(1)}"]
        self.lines += ["define every = " + " & ".join(self.booleans)]
        self.transient = self.booleans[-1] if self.booleans[2:] and rng.random() < 0.2 else None
        for name in self.booleans:
            if name == self.transient:
                self.lines += [f"transient {name}", f"p({name}) = 0.3"]
            else:
                self.lines += [f"eps({name}) = {self.rate()}", f"eps(~{name}) = {self.rate()}"]
                self.lines += [f"p({name}) = 0.8"] * (rng.random() < 0.3)
        self.lines += [self.observation() for _ in range(rng.randint(0, 2))]
        names = [*self.booleans, "p", "q", "every", *"m" * self.many]
        self.logged = rng.sample(names, rng.randint(1, 3))
        self.times = [self.start]
        for _ in range(rng.randint(2, 5)):
            self.times.append(self.times[-1] + rng.choice([0, 1, 1, 2, 3, 20]))
        if causal:
            self.add_causes()
        self.wide = rng.random() < 0.3
        self.rows = [(time, self.values(time)) for time in self.times]
        self.add_noise()
        self.asked = self.formula()

    def stamp(self, time):
        return f"{9 + time // 60:02}:{time % 60:02}" if self.clock else str(time)

    def rate(self):
        return f"{self.rng.choice([0.001, 0.02, 0.1, 0.3])}{'/min' * self.clock}"

    def formula(self, depth=2):
        rng = self.rng
        if depth and rng.random() < 0.7:
            one, other = self.formula(depth - 1), self.formula(depth - 1)
            return f"{rng.choice(['', '', '~'])}({one} {rng.choice(['&', '|', '->'])} {other})"
        if self.many and rng.random() < 0.3:
            return rng.choice(["m = x", "m != y"])
        return rng.choice(["", "~"]) + rng.choice(self.booleans)

    def observation(self):
        t, u = map(self.stamp, sorted(self.rng.randint(0, self.start) for _ in range(2)))
        one, other = self.formula(1), self.formula(1)
        forms = [f"[{t}] {one}", f"[{t}, {u}] {one}", f"[{t}] {one} @ 0.8"]
        return self.rng.choice([*forms, f"([{t}] {one}) -> ([{u}] {other})"])

    def add_causes(self):
        rng, sign = self.rng, lambda: self.rng.choice(["", "~"])
        last = self.booleans[-1]
        choices = [
            f"caused {sign()}b if {sign()}a",
            f"eps({sign()}b) = {self.rate()} if {sign()}a",
            f"action go causes {sign()}a with 0.7 if {self.formula(1)}",
            f"action go causes {last} with 0.5, ~{last} with 0.25",
            "action stop causes m = z if a" if self.many else "action stop causes b if ~b",
        ]
        chosen = rng.sample(choices, rng.randint(1, 3))
        if last == "b" and set(choices[3:]) <= set(chosen):
            chosen.remove(choices[4])  # The two laws would disagree.
        self.lines += chosen
        for action in sorted({line.split()[1] for line in chosen if line.startswith("action")}):
            self.lines.append(
                f"[{self.stamp(rng.choice(self.times) + rng.randint(0, 1))}] do {action}"
            )
            self.logged += [action] * (rng.random() < 0.6)

    def values(self, time):
        rng = self.rng
        names = rng.sample(self.logged, rng.randint(1, len(self.logged)) if self.wide else 1)
        drawn = {name: rng.choice(MODES if name == "m" else ("on", "on", "off")) for name in names}
        unknown = time > self.start and rng.random() < 0.1
        return dict.fromkeys(names, "unknown") if unknown else drawn

    def add_noise(self):
        rng = self.rng
        for name in sorted(set(self.logged) - {"go", "stop"}):
            if not self.events and rng.random() < 0.6:
                self.lines.append(f"reliability({name}) = 0.9")
                other = "m = x" if name == "m" else f"~{name}"
                self.lines += [f"reliability({other}) = {rng.choice([1, 0.7])}"] * rng.randint(0, 1)
            elif self.events and name != "m" and name in self.rows[0][1] and rng.random() < 0.6:
                self.lines.append(f"glitch({name}) = {self.rate()} lasting 2{'min' * self.clock}")

    def log(self):
        if not self.wide:
            rows = (f"{self.stamp(t)},{n},{x}" for t, own in self.rows for n, x in own.items())
            return ["time,name,value", *rows]
        cells = ([self.stamp(t), *(own.get(n, "") for n in self.logged)] for t, own in self.rows)
        return [",".join(["time", *self.logged]), *map(",".join, cells)]


def by_query(case, rows, options):
    """Return each probability that there is to compare, or `None` for a contradiction."""
    wanted = {(name, True): name for name in case.booleans} | {(case.asked, True): case.asked}
    wanted |= {("m", value): f"m = {value}" for value in MODES if case.many}
    now = case.stamp(case.times[rows - 1])
    log = Text("\n".join(case.log()[: rows + 1]), "log.csv", log=True)
    formulas = [f"[{now}] {formula}" for formula in wanted.values()]
    try:
        found = query("\n".join(case.lines), log, formulas=formulas, logs=options, limit=1)
    except Contradiction:
        return None
    return {key: answer.probability for key, answer in zip(wanted, found.queries)}


@pytest.mark.parametrize("causal", [False, True], ids=["plain", "causal"])
@pytest.mark.parametrize("events", [False, True], ids=["samples", "events"])
@pytest.mark.parametrize("clock", [False, True], ids=["steps", "clock"])
def test_each_row(seeds, clock, events, causal):
    compared = 0
    for seed in seeds[: max(10, len(seeds) // 5)]:
        case = Case(f"{seed} {clock} {events} {causal}", clock, events, causal)
        options = LogOptions(reading="events" if events else "samples", wide=case.wide)
        monitor = Monitor("\n".join(case.lines), formulas=case.asked, logs=options, sure=0.7)
        header, *lines = case.log()
        list(monitor.read([header]))
        reported = {}
        for rows, line in enumerate(lines, 1):
            context = "\n".join([f"seed {seed}", *case.lines, *case.log()[: rows + 1]])
            expected = by_query(case, rows, options)
            try:
                alerts, found = list(monitor.read([line])), monitor.probabilities()
            except Contradiction:
                assert expected is None, context
                break
            assert expected is not None, context
            assert all(own.exact for own in found.values())
            figures = {(name, x): found[name].probabilities[x] for name, x in expected}
            assert figures == pytest.approx(expected, abs=1e-9), context

            news = {
                (name, value, reported.get(name))
                for name, own in found.items()
                for value, chance in own.probabilities.items()
                if chance > 0.7 - 1e-12 and value != reported.get(name)
                if name != case.transient or name == case.asked
            }
            assert {(own.variable, own.value, own.was) for own in alerts} == news, context
            reported |= {own.variable: own.value for own in alerts}
            compared += 1
    assert compared > 10
