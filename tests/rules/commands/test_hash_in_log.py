import pytest

from watchfloor.rules.commands.commits import hash_in_log


@pytest.mark.parametrize(("characters", "found"), [(0, ""), (1, "4f2a9c1"), (200, "4f2a9c1"), (201, "")])
def test_up_to_200_characters_of_branch_names_may_stand_before_a_subject(characters, found):
    assert hash_in_log("Fix the cart", f"\n4f2a9c1 ({'b' * characters}) Fix the cart\n") == found
