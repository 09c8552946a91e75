"""What a reader pastes from the paper means what the notation does."""

import pytest
from reading import read

from grammar import InputError, parse, parse_query, parse_surprises, show

CATS = "[0] a; [15] b; [20] ~a | ~b"


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        (
            r"$$\Sigma_4 : \begin{cases} [0] a \\ [15] b \\ [20] \neg a \vee \neg b \end{cases}$$",
            CATS,
        ),
        (
            "\\[ \\Sigma_{4} = \\left\\{ \\begin{array}{l}\n[0]\\; a \\\\\n[15]\\, b \\\\\n"
            "[20] \\neg a \\vee \\neg b\n\\end{array} \\right. \\]",
            CATS,
        ),
        (r"$\Sigma_3 = \{[0]a, [15]b, [20]\neg a \vee \neg b\}$.", CATS),
        ("Σ₄ = {[0]a, [15]b,\n [20]¬a ∨ ¬b}", CATS),
        ("\\{[0]a,\n[15]b,\n[20] ~a | ~b\\}", CATS),
        ("$[0] a$, $[15] b$, $[20] ~a | ~b$", CATS),
        ("[0] a, ~[1, 2] b, <c, 0, 5>, ([3] d)", "[0] a; ~[1, 2] b; <c, 0, 5>; [3] d"),
        (r"$\langle a, 0, 5 \rangle$", "<a, 0, 5>"),
        (r"$\varepsilon_a = 0.01$", "eps(a) = 0.01"),
        (r"\epsilon_{\neg a} = \frac{1}{480}", "eps(~a) = 1/480"),
        ("ε_a = 0.01, ε_{¬a} = 0.1, p_a = 0.5", "eps(a) = 0.01; eps(~a) = 0.1; p(a) = 0.5"),
        ("p_{v_1} = 0.5", "p(v_1) = 0.5"),
        ("[0] f_{1} & f_{12}; ε_{¬f_{1}} = 0.1", "[0] f_1 & f_12; eps(~f_1) = 0.1"),
        (r"ε_a = 10^{-3}, ε_b = 2.5 \times 10^{-4}", "eps(a) = 0.001; eps(b) = 0.00025"),
        (r"[0] \neg\text{a} \text{ or } \mathit{up}", "[0] ~a | up"),
        (r"[0] a \implies b \iff ⊤; [1] a ⇒ b ⇔ ⊥", "[0] a -> b <-> true; [1] a -> b <-> false"),
        ('[0] "f_{1} 10^{2}" & m in {x}', '[0] ("f_{1} 10^{2}" & m = x)'),
        (r"[0] m \in \{x, y\}, [1] m \neq x", "[0] m in {x, y}; [1] m != x"),
        ("{[0] m in {x, y}, [1] atleast(1, a, b)}", "[0] m in {x, y}; [1] atleast(1, a, b)"),
        ("atleast(1, [0] a, [1] b), [2] do go", "atleast(1, [0] a, [1] b); [2] do go"),
        (r"Σ = ∅; $\emptyset$; \{\}", ""),
        (r'[0] "$a \\ b, [" & p_a', r'[0] ("$a \\ b, [" & p_a)'),
        ("evidence e, p_a = 0.5", 'evidence e, "p_a" = 0.5'),
    ],
)
def test_statements(pasted, plain):
    assert read(pasted) == read(plain)


@pytest.mark.parametrize(
    ("pasted", "windows"),
    [
        (r"$\{\langle a, 2 \rangle\}$", [("a", True, None, 2)]),
        (
            r"$E_3 = \{\langle a, 0, 5 \rangle, \langle \neg c, 5, 20 \rangle\}$",
            [("a", True, 0, 5), ("c", False, 5, 20)],
        ),
        ("<m = x, 3>, <a, 1, 2>", [("m", "x", None, 3), ("a", True, 1, 2)]),
        (r"\{\emptyset\}", []),
        ("∅", []),
    ],
)
def test_surprises(pasted, windows):
    assert parse_surprises(pasted)[0] == windows


def test_a_query():
    assert show(parse_query(r"$\langle a, 0, 5 \rangle$")) == show(parse_query("<a, 0, 5>"))


def test_a_mistake_keeps_its_column():
    with pytest.raises(InputError) as caught:
        parse(r"$\{[0] a, [5] \langle \}$")
    assert caught.value.place.position() == (1, 25 - 3)


@pytest.mark.parametrize(
    "text",
    [
        "action spin causes a & m = x with 0.5, ~a with 0.25 if b | m != y",
        "action load causes a",
        "[3] do load, spin",
        "caused ~a & m = 3 if atleast(2, b, c, d)",
        "eps(m: x -> y) = 2.0/h if b",
        "eps(~a) = ? if b",
    ],
)
def test_the_statements_of_its_future_work_print_as_they_are_written(text):
    assert show(*parse(text)) == text
