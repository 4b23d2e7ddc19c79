"""A wrong value in a list's form is named, and the form stays."""

import pytest


@pytest.mark.parametrize("page", ["sessions", "debt", "flags", "evidence", "usage", "search", "digest"])
def test_a_wrong_date_keeps_the_form(client, page):
    answer = client.get(f"/{page}?q=cart&since=soon" if page == "search" else f"/{page}?since=soon")
    assert answer.status_code == 400
    assert 'name="since" value="soon"' in answer.text
    assert "is not a date" in answer.text


def test_a_short_hash_keeps_all_that_was_typed(client):
    answer = client.get("/sessions?commit=847ee&file=cart.py")
    assert answer.status_code == 400
    assert 'name="commit" value="847ee"' in answer.text
    assert 'name="file" value="cart.py"' in answer.text
