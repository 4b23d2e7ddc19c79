"""What a search finds, and in which order."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import append_bytes, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.query import search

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


ERROR = "fatal: not a git repository"
APART = "A repository is not fatal to git"


def pages(console, words, limit):
    found = [console.search(words, limit=limit)]
    while found[-1].next is not None:
        found.append(console.search(words, limit=limit, offset=found[-1].next))
    return found


def test_a_pasted_error_comes_before_newer_rows_that_only_have_its_words(console, writer, home):
    clock = ticking()
    old = writer(home, clock=clock)
    old.prompt("Look at the history")
    old.run(f"echo {APART}", "a git " + "x " * 300 + "\n\x1b[31mfatal:\x1b[0m not a git repository (or any parent)")
    new = writer(home, clock=clock)
    for _ in range(30):
        new.prompt(APART)

    found = console.search(ERROR)

    assert (found.hits[0].session, found.hits[0].kind) == (old.id, "output")
    assert ERROR in found.hits[0].snippet
    assert [hit.phrase for hit in found.hits] == [True] + [False] * 19
    assert (found.total, found.total_exact) == (31, True)


@pytest.mark.parametrize("ranked", [4, 4000])
@pytest.mark.parametrize("words", [ERROR, f'"{ERROR}"', "fatal"])
def test_pages_give_each_row_once_and_lead_back_the_same_way(console, home, monkeypatch, words, ranked):
    monkeypatch.setattr(search, "_RANKED_CANDIDATES", ranked)
    clock = ticking()
    for _ in range(3):
        agent = ClaudeWriter(home, clock=clock)
        agent.prompt(APART)
        agent.run(f"echo {APART}", ERROR)
        agent.say(ERROR)
    whole = console.search(words)

    found = pages(console, words, limit=2)

    assert [hit for page in found for hit in page.hits] == whole.hits
    assert len(set(map(place, whole.hits))) == whole.total == (6 if '"' in words else 9)
    assert all(page.hits and page.total == whole.total for page in found)
    assert found[0].previous is None
    for before, page in pairwise(found):
        assert console.search(words, limit=2, offset=page.previous).hits == before.hits


def test_a_count_that_is_only_a_bound_says_so_and_heeds_the_filters(console, home, run):
    for agent in (ClaudeWriter(home), CodexWriter(home)):
        for _ in range(150):
            agent.run("echo common", "common")
            agent.prompt("common")

    found = console.search("common", agent="codex")

    assert not found.total_exact
    assert 300 <= found.total < console.search("common").total
    assert "20 of up to " in run("search", "common").stdout


def rename(agent, title):
    line = {"type": "custom-title", "customTitle": title, "sessionId": agent.id}
    append_bytes(agent.path, json.dumps(line).encode() + b"\n")


def test_the_name_that_the_list_shows_finds_its_session_first(console, home):
    clock = ticking()
    named = one_turn(ClaudeWriter(home, clock=clock))
    talker = ClaudeWriter(home, clock=clock)
    talker.prompt("What became of operation narwhal?")
    assert [hit.kind for hit in console.search("narwhal").hits] == ["prompt"]

    rename(named, "Opération Narwhal")
    for words in ("narwhal", "operation narwhal", "narw*"):
        title, prompt = console.search(words).hits
        assert (title.session, title.kind, title.snippet) == (named.id, "title", "Opération Narwhal")
        assert title.seq == console.timeline(named.id).events[0].seq
        assert prompt.session == talker.id
    assert console.search("narw").hits == []
    assert console.search("narwhal", session=talker.id).total == 1

    rename(named, "Operation walrus")
    assert [hit.session for hit in console.search("narwhal").hits] == [talker.id]


def test_a_name_that_the_list_cuts_short_finds_its_session(console, home):
    agent = ClaudeWriter(home)
    agent.prompt("Reconcile the " + "internationalisation " * 9)
    (row,) = console.sessions().rows
    assert row.title.endswith("…")
    assert [hit.session for hit in console.search(row.title).hits] == [agent.id]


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
