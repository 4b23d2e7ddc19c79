import pytest

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def claude(home):
    return ClaudeWriter(home)
