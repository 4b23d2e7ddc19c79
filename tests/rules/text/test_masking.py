"""What is taken for a secret, what is left alone, and what stays around a secret that is masked."""

import json
import random
import re
import string
from pathlib import Path

import pytest

from watchfloor.model.sessions import Pending
from watchfloor.rules.text.secrets import mask, masked, names
from watchfloor.rules.text.secrets.masker import Masker

SAMPLES = Path(__file__).parents[2] / "samples"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
STAND_INS = {"<LF>": "\n", "<CR>": "\r", "<TAB>": "\t", "<ESC>": "\x1b", "<BEGIN>": BEGIN, "<END>": END, "<>": ""}


def samples(name):
    lines = (SAMPLES / name).read_text(encoding="utf-8").splitlines()
    texts = [line for line in lines if line and not line.startswith("# ")]
    for stand_in, meant in STAND_INS.items():
        texts = [text.replace(stand_in, meant) for text in texts]
    return texts


def secret(seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=35)) + "7"


def with_secret(shape, seed):
    """The text with its secret, and with the mask in that secret's place."""
    text = shape.replace("<S>", secret(seed))
    before, _, rest = text.partition("«")
    hidden, _, after = rest.partition("»")
    return before + hidden + after, before + "[masked]" + after


WRAPPINGS = {
    "json": lambda text: json.dumps({"stdout": f"ok\n{text}\n"}, ensure_ascii=False),
    "json in json": lambda text: json.dumps(json.dumps({"stdout": f"ok\n{text}\n"}, ensure_ascii=False)),
    "crlf": lambda text: f"ok\n{text}\n".replace("\n", "\r\n"),
    "removed": lambda text: "-" + text.replace("\n", "\n-"),
    "added": lambda text: "+" + text.replace("\n", "\n+"),
    "numbered": lambda text: "     7→" + text.replace("\n", "\n     8→"),
    "grep": lambda text: "conf/a.txt:7:" + text.replace("\n", "\nconf/a.txt:8:"),
    "coloured": lambda text: "\x1b[32m" + text.replace("=", "\x1b[0m=\x1b[1m") + "\x1b[0m",
}


@pytest.mark.parametrize("shape", samples("secrets.txt"))
def test_a_secret_is_replaced_and_nothing_else(shape):
    for seed in range(20):
        text, expected = with_secret(shape, seed)
        assert mask(text) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_a_secret_is_masked_however_a_tool_prints_it(wrap):
    printed = [wrap(with_secret(shape, 1)[0]) for shape in samples("secrets.txt") if "<S>" in shape]
    assert [text for text in printed if secret(1)[4:16] in mask(text)] == []


def test_a_clip_leaves_no_start_of_a_secret():
    shapes = ("ghp_{}", "sk-{}", "DB_PASSWORD={}", '"token": "{}"', "redis://app:{}@db", "Bearer {}", BEGIN + " {}")
    start = secret(2)[:8]
    for shape in shapes:
        text = shape.format(secret(2))
        clipped = [f"Use {text[:length]}…" for length in range(len(text))]
        assert [each for each in clipped if start in mask(each)] == []


@pytest.mark.parametrize("text", samples("no-secrets.txt"))
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


def test_masking_only_takes_text_away():
    """Pieces of the samples are joined at random, so that codes and cuts fall everywhere around the secrets."""
    dice = random.Random(1)
    texts = [wrap(with_secret(shape, 1)[0]) for shape in samples("secrets.txt") for wrap in WRAPPINGS.values()]
    for _ in range(2000):
        text = "".join(each[dice.randrange(20) : dice.randrange(120)] for each in dice.sample(texts, 3))
        kept = [re.escape(piece) for piece in mask(text).split("[masked]")]
        assert re.fullmatch(".+?".join(kept), text, re.DOTALL)


def test_texts_are_masked_at_any_depth_and_by_their_keys():
    value = {"steps": [{"run": "login --token hunter22"}], "db": {"password": "two words"}, "retries": 3}
    assert masked(value) == {"steps": [{"run": "login --token [masked]"}], "db": {"password": "[masked]"}, "retries": 3}
    assert masked([Pending("question", "Use PASSWORD=abcd?")]) == [Pending("question", "Use PASSWORD=[masked]")]


def test_a_secret_that_was_learnt_is_masked_without_its_name():
    masker = Masker()
    masker.learn("DB_PASSWORD=hunter22\nPOSTGRES_PASSWORD=postgres")
    masker.learn_answer("echo $API_TOKEN", f"{secret(3)}\n")
    masker.learn_answer("cat build-id", f"{secret(4)}\n")
    said = f"In postgres I tried hunter22, {secret(3)} and {secret(4)}."
    assert masker.mask(said) == f"In postgres I tried [masked], [masked] and {secret(4)}."


def test_each_telling_part_of_a_name_has_a_start_that_is_looked_for():
    without_conditions = re.sub(r"\(\?!(?:[^()]|\([^()]*\))*\)", "", names.TELLING_PART)
    parts = without_conditions.replace("(?:ion)?", "").replace("(?:", "").replace(")", "").split("|")

    assert len(parts) > 20
    assert all(part.startswith(tuple(names.TELLING_STARTS)) for part in parts)
