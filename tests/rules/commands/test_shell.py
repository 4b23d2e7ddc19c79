import pytest

from watchfloor.rules.commands.shell import MAX_COMMAND, parse


def names(command, having):
    """The programs of the line's parts that have the attribute `having` set."""
    return [part.name for part in parse(command) if getattr(part, having)]


def test_words_lose_their_quotes_and_what_is_not_run_is_left_out():
    command = """f() { rm x; }; CI=1 "jest" -t 'empty cart' --env="a b" 2>&1 # pytest"""
    assert [part.words for part in parse(command)] == [["jest", "-t", "empty cart", "--env=a b"]]


@pytest.mark.parametrize(
    ("command", "decisive"),
    [
        ("a && b", ["a", "b"]),
        ("a; b", ["b"]),
        ("a; b # c", ["b"]),
        ("a || b", []),
        ("a &", []),
        ("(a; b) && { c; d; }", ["b", "d"]),
        ("if a; then b; fi", []),
        ("a | b", ["b"]),
        ("a && b 2>&1 | c", ["a", "c"]),
        ("set -e\na\nb", ["set", "a", "b"]),
        ("a\nset -e\nb\nc", ["a", "set", "b", "c"]),
        ("set -o pipefail; a | b", ["a", "b"]),
    ],
)
def test_a_part_is_decisive_if_its_failure_would_fail_the_line(command, decisive):
    assert names(command, having="decisive") == decisive


def test_a_pipe_takes_the_status_of_all_but_the_last_and_feeds_all_but_the_first():
    assert names("a | b | c", having="piped") == ["a", "b"]
    assert names("a | b | c", having="fed") == ["b", "c"]


def test_only_parts_joined_by_and_share_a_chain():
    first, second, third, fourth = parse("a && b; c; d")
    assert first.chain == second.chain
    assert len({second.chain, third.chain, fourth.chain}) == 3


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("a > out.log 2>&1", ["out.log"]),
        ("a &>> 'out log'", ["out log"]),
        ("a 2> errors.log < in.txt", []),
        ("cat <<EOF > cart.py\npytest\nEOF", ["cart.py"]),
    ],
)
def test_a_part_knows_where_its_output_goes(command, files):
    (part,) = parse(command)
    assert part.writes == files


def test_a_command_after_the_start_of_a_heredoc_is_found():
    assert [part.name for part in parse("cat <<EOF && pytest\ntext\nEOF")] == ["cat", "pytest"]


@pytest.mark.parametrize(
    "command",
    ["pytest 'unclosed", "a" * (MAX_COMMAND + 1), "( " * 200 + "pytest" + " )" * 200],
    ids=["invalid", "too long", "too deep"],
)
def test_a_line_that_cannot_be_parsed_has_no_parts(command):
    assert parse(command) is None


def test_a_part_keeps_its_heredoc():
    assert parse("cd api && python - <<'EOF'\nprint(1)\nEOF")[-1].input.strip() == "print(1)"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ('f=cart.py; rm "$f" ${f}.bak', ["rm", "cart.py", "cart.py.bak"]),
        ("files='a.py b.py'; rm $files", ["rm", "a.py", "b.py"]),
        ("run='uv run'; $run pytest", ["uv", "run", "pytest"]),
        ("f=cart.py; rm '$f'", ["rm", "$f"]),
        ("f=cart.py; f=$(ls); rm $f", ["rm", "$f"]),
        ("f=cart.py; for f in a b; do rm $f; done", ["rm", "$f"]),
    ],
)
def test_variables_that_the_line_sets_are_filled_in(command, words):
    assert parse(command)[-1].words == words
