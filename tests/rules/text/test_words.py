import pytest

from watchfloor.model.events import Edit, Event, RecordedEvidence
from watchfloor.rules.text.words import Query, for_index, searchable


def marked(typed, text):
    snippet = Query(typed).snippet(text)
    if snippet is None:
        return None
    return [snippet.text[start:end] for start, end in snippet.marks]


def test_a_calls_arguments_are_searched_once_and_without_their_names():
    call = Event("call", text="pytest", input={"command": "pytest", "paths": ["api", {"deep": "web"}], "limit": 3})
    assert searchable(call) == "pytest\napi\nweb"


def test_a_run_is_searched_by_its_output_its_command_and_its_files():
    run = Event("run", text="\x1b[31merror\x1b[0m", command="apply", edits=(Edit("cart.py"),))
    assert searchable(run) == "error\napply\ncart.py"


def test_recorded_evidence_is_searched_by_all_that_the_ledger_says_of_it():
    evidence = RecordedEvidence(kind="test_passed", reference="cart.xml", detail="nine cases")
    event = Event("evidence", text="passed", evidence=evidence)
    assert searchable(event) == "passed\ntest_passed\ncart.xml\nnine cases"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("café Łódź", ["cafe", "lodz"]),
        ("cafe\u0301s", ["cafes"]),
        ("cart→total", ["cart", "total"]),
        ("が한", ["が", "한"]),
    ],
)
def test_the_index_is_given_words_as_a_query_spells_them(text, words):
    assert for_index(text).split() == words


@pytest.mark.parametrize(
    ("typed", "match"),
    [("Cart NOT", '"cart" "not"'), ("tot* a*", '"tot"* "a"'), ("shop/cart.py", '"shop" "cart" "py"'), ("(*)", "")],
)
def test_a_query_reaches_the_index_as_quoted_words(typed, match):
    assert Query(typed).match == match


@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("total", "cart_total", ["total"]),
        ("total", "subtotal totals", None),
        ("cart tax", "cart", None),
        ("cart cart*", "Cart", ["Cart"]),
        ("tot*", "total", ["tot"]),
        ("購物", "a購物b", ["購物"]),
    ],
)
def test_a_match_is_confirmed_by_whole_words(typed, text, expected):
    assert marked(typed, text) == expected


def test_a_snippet_is_one_line_that_shows_where_the_text_goes_on():
    query = Query("cart")
    assert query.snippet("the\ncart").text == "the cart"
    assert query.snippet("a " * 100 + "cart").text == "…" + "a " * 30 + "cart"
    assert query.snippet("cart" + " a" * 100).text == "cart" + " a" * 80 + "…"
