import os
import sys

import click
import pytest
from rich.cells import cell_len

from watchfloor.cli.columns import Coloured, Column, print_table, table

COLUMNS = [Column("State"), Column("Debt", right=True), Column("Title", wide=True)]
ROWS = [("failed", 12, "Round the fee in the cart, and then once more at the checkout"), ("done", None, "購物車的合計")]


@pytest.fixture
def terminal(monkeypatch):
    def of_width(columns):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setitem(os.environ, "COLUMNS", str(columns))
        monkeypatch.setitem(os.environ, "TERM", "xterm")

    return of_width


def test_a_pipe_gets_every_cell_whole_and_no_colours():
    assert table(COLUMNS, ROWS).splitlines() == [
        "State  Debt Title",
        "failed   12 Round the fee in the cart, and then once more at the checkout",
        "done        購物車的合計",
    ]


def test_on_a_terminal_the_wide_column_gives_way(terminal):
    terminal(22)
    assert click.unstyle(table(COLUMNS, ROWS)).splitlines()[1:] == ["failed   12 Round the…", "done        購物車的 …"]


@pytest.mark.parametrize("width", [5, 9, 14, 40, 200])
def test_no_line_is_wider_than_the_terminal(terminal, width):
    terminal(width)
    assert max(map(cell_len, click.unstyle(table(COLUMNS, ROWS)).splitlines())) <= width


def test_a_state_has_its_colour_unless_the_user_wants_none(terminal, monkeypatch):
    terminal(80)
    assert click.style("failed", fg="red") in table(COLUMNS, ROWS)
    assert click.style("failed", fg="red") not in table(COLUMNS, [(Coloured("failed", ""), 1, "")])
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in table(COLUMNS, ROWS)


def test_control_codes_in_a_cell_do_not_reach_the_terminal(terminal):
    terminal(80)
    _, row = table(COLUMNS, [("done", 1, "one\x1b[2J\ntwo")]).splitlines()
    assert "\x1b" not in row


def test_a_pipe_gets_colours_on_request(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    print_table(COLUMNS, ROWS)
    assert click.style("failed", fg="red") in capsys.readouterr().out


def test_empty_and_minor_columns_go_before_a_wide_one_becomes_useless(terminal):
    columns = [Column("When", minor=True), Column("Presence"), Column("Id", minor=True), Column("Doing", wide=True)]
    rows = [("09:00", None, "4f1c0ffee", "Bash: git push origin release --force-with-lease")]
    terminal(36)
    assert click.unstyle(table(columns, rows)).splitlines() == ["When  Doing", "09:00 Bash: git push origin release…"]


@pytest.mark.parametrize("width", range(10, 40))
def test_a_number_is_whole_or_left_out(terminal, width):
    terminal(width)
    _, row = click.unstyle(table([Column("Model"), Column("In", right=True)], [("m" * 20, "2,501,514,298")])).split(
        "\n"
    )
    assert "2,501,514,298" in row or "2" not in row
