"""The table of reads is the one source of routes and options, and the library keeps up with it."""

import inspect
from typing import get_type_hints

import pytest

import watchfloor
from watchfloor.cli.program import program
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model import filters
from watchfloor.model.parameters import describe
from watchfloor.reads import EXPORT, READS

# What a command takes as its argument, and not as an option.
ARGUMENTS = {"session": "id", "q": "words"}


@pytest.mark.parametrize("read", [*READS, EXPORT], ids=lambda read: read.name)
def test_a_read_has_a_method_and_its_command_takes_all_its_parameters(read):
    assert callable(getattr(watchfloor.Console, read.name))
    if command := program.all_commands().get(read.name):
        taken = {parameter.name for parameter in command.params}
        missing = [name for name in describe(read.parameters) if not {name, ARGUMENTS.get(name)} & taken]
        assert missing == []


@pytest.mark.parametrize(
    ("parameters", "arguments", "by_position"),
    [
        (filters.SessionFilter, filters.SessionArguments, set()),
        (filters.EvidenceFilter, filters.EvidenceArguments, set()),
        (filters.FlagFilter, filters.FlagArguments, set()),
        (filters.DebtFilter, filters.DebtArguments, set()),
        (filters.SearchFilter, filters.SearchArguments, set()),
        (filters.UsageFilter, filters.UsageArguments, set()),
        (filters.DigestFilter, filters.DigestArguments, set()),
        (filters.Window, filters.WindowArguments, {"limit"}),
    ],
)
def test_the_typed_keyword_arguments_match_their_filter(parameters, arguments, by_position):
    fields = {name: hint | None for name, hint in get_type_hints(parameters).items() if name not in by_position}
    assert get_type_hints(arguments) == fields


def test_every_public_name_and_method_has_a_docstring_of_its_own():
    undocumented = []
    for name in watchfloor.__all__:
        value = getattr(watchfloor, name)
        members = {name: value}
        if inspect.isclass(value):
            members |= {f"{name}.{key}": each for key, each in vars(value).items() if is_public_method(key, each)}
        undocumented += [key for key, member in members.items() if not member.__doc__]
    assert undocumented == []


def is_public_method(name, value):
    return not name.startswith("_") and (inspect.isroutine(value) or isinstance(value, property))


def test_a_subscriber_hears_of_each_change_until_it_unsubscribes(console, home):
    heard = []
    unsubscribe = console.subscribe(lambda scene: heard.append(len(scene.cards)))
    ClaudeWriter(home).prompt("Go")
    console.scene()
    console.scene()
    unsubscribe()
    ClaudeWriter(home).prompt("Go too")
    assert len(console.scene().cards) == 2
    assert heard == [1]
