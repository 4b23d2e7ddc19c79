"""How a row's line and its input are worded."""

import json

import pytest

from watchfloor.model.answers import Row
from watchfloor.render.views.rows import readable_input, short_detail, short_name


def call(tool, detail="", **fields):
    return Row(1, None, "tool", detail, [], 1, tool=tool, **fields)


def test_clipping_an_mcp_tools_name_spares_the_tool():
    assert short_name(call("mcp__plugin_github_github__get_comments")).startswith("get_comments (plugin_github")


def test_a_poll_shows_its_job_and_its_command():
    assert short_detail(call("write_stdin", "7", polled="make test")) == "7 ↻ make test"


def test_arguments_are_shown_by_name_and_text_keeps_its_lines():
    given = json.dumps({"description": "Survey", "prompt": 'Run "it".\nThen stop.', "limit": 3})
    assert readable_input(given) == 'description: Survey\nprompt:\nRun "it".\nThen stop.\nlimit: 3'


@pytest.mark.parametrize("text", ["{ make; make test; } > log", "[1, 2]", "42", '{"cut": "off'])
def test_other_input_stays_as_it_is(text):
    assert readable_input(text) == text
