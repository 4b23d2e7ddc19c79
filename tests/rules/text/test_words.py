import json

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


def test_a_snippet_shows_the_whole_phrase_and_marks_no_stray_word():
    text = "git is not installed. " + "x " * 200 + "a fatal: not a git repository (or a parent)"
    assert Query("fatal: not a git repository").snippet(text).is_phrase
    assert marked("fatal: not a git repository", text) == ["fatal", "not", "a", "git", "repository"]


def test_without_the_phrase_a_snippet_shows_the_longest_term():
    snippet = Query("a repository").snippet("a " + "x " * 200 + "repository")
    assert not snippet.is_phrase
    assert snippet.text.endswith("x repository")


def test_a_text_is_marked_at_its_phrases_or_else_at_its_words():
    query = Query("empty cart")
    assert query.marks("cart: Empty  cart") == [(6, 17)]
    assert query.marks("cart is empty") == [(0, 4), (8, 13)]
    assert Query("(*)").marks("cart") == []


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("total = cart.sum()\n" + " " * 12 + "^" * 30 + "\nTypeError: no", None),
        ("expected char* but got int", None),
        ('Cannot find module "left-pad"', None),
        ("✗ can\u2019t open C:\\new\\table", None),
        ("error: no café", None),
        ("Mend the checko…", "Mend the checkout"),
        ("Mend the c…", "Mend the checkout"),
        ("w" * 990 + " and a_word_that_the_limit_cuts", None),
        ("error: no cart", "\x1b[1;31merror\x1b[0m:\n\tno cart"),
    ],
)
@pytest.mark.parametrize("escaped", [False, True])
def test_what_is_pasted_is_found_as_a_phrase(typed, text, escaped):
    text = text or typed
    query = Query(typed)
    assert query.may_be_phrase_in(json.dumps(text, ensure_ascii=escaped).encode())
    assert query.snippet(searchable(Event("result", text=text))).is_phrase


def test_a_record_whose_words_stand_apart_is_ruled_out_undecoded():
    assert not Query("not found").may_be_phrase_in(b'{"text": "not yet found"}')
