"""What a search finds, and in which order."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter

TEXT = (
    "Le café naïve: see src/shop/cart_total.py, 日本語の入力 and 购物车结算. Привет, \x1b[31mredness\x1b[0m don't C++"
    " Łódź"
)


def marked_words(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


def place(hit):
    return hit.session, hit.seq


@pytest.mark.parametrize(
    ("words", "marked"),
    [
        ("CAFE naive", ["café", "naïve"]),
        ("cafe\u0301", ["café"]),
        ('"le café"', ["Le café"]),
        ("src/shop/cart_total.py", ["src/shop/cart_total.py"]),
        ("lodz", ["Łódź"]),
        ("cart_total", ["cart_total"]),
        ("日本語", ["日本語"]),
        ("购物车", ["购物车"]),
        ("привет redness", ["Привет", "redness"]),
        ("tot*", ["tot"]),
        ("don't", ["don't"]),
    ],
)
def test_words_are_found_as_typed(console, home, words, marked):
    ClaudeWriter(home).prompt(TEXT)
    assert [marked_words(hit) for hit in console.search(words).hits] == [marked]


@pytest.mark.parametrize("words", ['"café le"', "total_cart", "語本", "tot"])
def test_a_phrase_in_another_order_or_a_part_of_a_word_is_not_found(console, home, words):
    ClaudeWriter(home).prompt(TEXT)
    assert console.search(words).hits == []


def test_every_kind_of_text_is_searched_and_opens_at_its_row(console, agent):
    agent.prompt("alpha")
    agent.run("echo bravo", "charlie")
    agent.edit("a.py", "old", "delta")
    agent.say("echoed")
    prompt, command, edit, reply = console.timeline(agent.id).events

    rows = {"alpha": prompt, "bravo": command, "charlie": command, "delta": edit, "echoed": reply}
    for word, row in rows.items():
        assert [hit.seq for hit in console.search(word).hits] == [row.seq], word


def test_hits_come_newest_first_and_page_and_narrow_to_a_session(console, home):
    clock = ticking()
    old = ClaudeWriter(home, clock=clock)
    new = ClaudeWriter(home, clock=clock)
    for agent in (old, new):
        for _ in range(1100):
            agent.prompt("common")

    first = console.search("common", limit=500)
    second = console.search("common", limit=500, offset=first.next)
    third = console.search("common", limit=500, offset=second.next)
    assert place(first.hits[0]) == (new.id, 1100)
    assert place(third.hits[99]) == (new.id, 1)
    assert place(third.hits[100]) == (old.id, 1100)
    assert {hit.session for hit in console.search("common", session=old.id).hits} == {old.id}


def test_words_that_are_no_longer_in_the_record_are_not_found(console, home):
    agent = one_turn(ClaudeWriter(home))
    assert console.search("fix").hits

    agent.path.write_text(agent.path.read_text().replace("Fix the", "Mend the"))
    assert console.search("fix").hits == []
    assert len(console.search("mend").hits) == 1


awkward_characters = st.characters() | st.sampled_from('"*():^-\0\ud800 ')
awkward_queries = st.sampled_from(["AND", "a NOT", "NEAR(a b)", "text:a", "x" * 9000])


@given(st.text(awkward_characters, max_size=30) | awkward_queries)
def test_any_search_string_is_valid(console, home, words):
    if not list(home.iterdir()):  # All the examples share one home.
        ClaudeWriter(home).prompt(TEXT)
    assert len(console.search(words).hits) <= 1
