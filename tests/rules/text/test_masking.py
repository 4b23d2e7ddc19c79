"""What stays around a masked secret. The shapes that are masked are tested with the exports."""

import pytest

from watchfloor.rules.text.secrets import mask, mask_all


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("DB_PASSWORD=hunter22 make", "DB_PASSWORD=[masked] make"),
        ('{"token": "two words"}', '{"token": "[masked]"}'),
        ('password = "string"', 'password = "[masked]"'),
        ("postgres://app:hunter22@db/shop", "postgres://app:[masked]@db/shop"),
        ("curl -u app:hunter22 localhost", "curl -u app:[masked] localhost"),
    ],
)
def test_only_the_secret_itself_is_replaced(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize("text", ["token=$GITHUB_TOKEN", "token=<your-token>", "password: string"])
def test_a_stand_in_for_a_secret_is_left_alone(text):
    assert mask(text) == text


def test_strings_are_masked_at_any_depth_of_a_json_value():
    value = {"steps": [{"run": "login --token hunter22"}], "retries": 3}
    assert mask_all(value) == {"steps": [{"run": "login --token [masked]"}], "retries": 3}
