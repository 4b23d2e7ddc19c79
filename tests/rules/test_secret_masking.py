"""What is taken for a secret, and what is left alone."""

import pytest

from watchfloor.rules.text.secrets import mask


@pytest.mark.parametrize(
    "text",
    [
        "key sk-" + "a1B2" * 8 + " here",
        "ghp_" + "x" * 36,
        "DB_PASSWORD=hunter22",
        '{"api_key": "hunter22"}',
        '{\\"token\\": \\"hunter22\\"}',
        "Authorization: Bearer hunter22",
        "postgres://app:hunter22@db/shop",
        "curl -u app:hunter22 localhost",
        "AWS_SECRET_ACCESS_KEY=hunter22/abc",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter22\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(text):
    masked = mask(text)
    assert "[masked]" in masked
    for secret in ("hunter22", "a1B2", "xxxx"):
        assert secret not in masked


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token(user); input_tokens: 123456; see task-0123456789abcdef0123 at https://example.test:8080/a@b",
        "password: string; apiKey = process.env.KEY",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text
