"""Dates in words, by the console's clock and zone."""

import pytest
from support import one_turn, ticking
from writers import WRITERS

from watchfloor import BadInput, reads
from watchfloor.model.clock import instant, iso
from watchfloor.model.filters import Filter

WEDNESDAY = "2026-04-01T23:30:00Z"


@pytest.mark.parametrize(
    ("given", "start", "end"),
    [
        ({"since": "today"}, "2026-04-01T00:00:00Z", None),
        ({"since": "today", "tz": "Asia/Tokyo"}, "2026-04-01T15:00:00Z", None),
        ({"since": " Yesterday ", "until": "yesterday"}, "2026-03-31T00:00:00Z", "2026-04-01T00:00:00Z"),
        ({"since": "monday"}, "2026-03-30T00:00:00Z", None),
        ({"since": "wed"}, "2026-04-01T00:00:00Z", None),
        ({"since": "thursday"}, "2026-03-26T00:00:00Z", None),
        ({"since": "thursday", "tz": "Asia/Tokyo"}, "2026-04-01T15:00:00Z", None),
        # The clocks went forward on that Sunday.
        ({"since": "sunday", "until": "sunday", "tz": "Europe/Paris"}, "2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"),
        ({"since": "monday", "until": "friday"}, "2026-03-30T00:00:00Z", "2026-04-04T00:00:00Z"),
        ({"since": "friday", "until": "monday"}, "2026-03-27T00:00:00Z", "2026-03-31T00:00:00Z"),
        ({"since": "7d", "until": "12h"}, "2026-03-25T23:30:00Z", "2026-04-01T11:30:00Z"),
        ({"since": "2W"}, "2026-03-18T23:30:00Z", None),
        ({"since": "999999999w"}, "1970-01-01T00:00:00Z", None),
        ({"since": "2026-01-05", "until": "today"}, "2026-01-05T00:00:00Z", "2026-04-02T00:00:00Z"),
    ],
)
def test_words_mean_days_and_instants(given, start, end):
    wanted = Filter(**{"tz": "UTC"} | given).as_of(instant(WEDNESDAY))
    assert [iso(at) for at in wanted.span()] == [start, end]


@pytest.mark.parametrize("text", ["tomorrow", "7m", "-7d", "1.5d", "d", " "])
def test_other_words_are_refused_with_the_right_ones(console, text):
    with pytest.raises(BadInput, match=r"since: .* YYYY-MM-DD, today, yesterday, a weekday, or a span"):
        console.sessions(since=text)


def test_the_consoles_clock_decides(open_console, home):
    one_turn(WRITERS["claude-code"](home, clock=ticking(instant("2026-03-31T10:00:00Z"))))
    console = open_console(now=WEDNESDAY)
    totals = {word: console.sessions(since=word).total for word in ("today", "yesterday", "monday", "1d", "2d")}
    assert totals == {"today": 0, "yesterday": 1, "monday": 1, "1d": 0, "2d": 1}


@pytest.mark.parametrize("read", [each for each in reads.READS if issubclass(each.parameters, Filter)])
def test_every_read_with_dates_takes_words(client, read):
    assert client.get(f"/api/{read.name}?since=monday&until=today").status_code == 200


def test_a_word_outlasts_a_click_on_apply(serve, open_page):
    page = open_page(serve().url + "sessions?since=monday&until=2026-04-01")
    assert page.get_attribute("[name=until]", "type") == "date"
    with page.expect_navigation():
        page.click("text=Apply")
    assert page.url.endswith("/sessions?since=monday&until=2026-04-01")
