"""Input that has no effect, or is given in the wrong way, is told the right way."""

import pytest

import reasoner
from reasoner import Rows

PUMP = Rows([(0, "pump", True), (9, "pump", False)])
NO_ROW = (
    "<text>:1:1: `reliability` is for a log's rows, and none is on `{}`; "
    "to doubt a statement, end it with `@ {}`"
)
NO_LOG = "<text>:1:1: `read` and `ignore` are for logs, and the input has none"


@pytest.mark.parametrize(
    ("inputs", "notices"),
    [
        (["reliability(a) = 0.6"], [NO_ROW.format("a", 0.6)]),
        (["reliability(~a) = 0.3", PUMP], [NO_ROW.format("a", 0.9)]),
        (["reliability(*) = ?"], [NO_ROW.format("*", 0.9)]),
        (["reliability(a*) = 0.8", PUMP], [NO_ROW.format("a*", 0.8)]),
        (["reliability(*) = 0.9; reliability(pump) = 0.99", PUMP], []),
        (["ignore a"], [NO_LOG]),
        (["read a > 3"], [NO_LOG]),
    ],
)
def test_a_statement_about_rows_that_has_none_gets_a_notice(inputs, notices):
    assert list(reasoner.explain("[0] a; [5] ~a; eps(*) = 0.01", *inputs).notices) == notices
