"""What a notification says, and that it stays text."""

import json

import apprise
import pytest
import requests
from msgspec.structs import replace
from support import LONG_AGO

from watchfloor.model.cards import Basis
from watchfloor.model.values import clip
from watchfloor.notify.messages import card_line, message_for, sample_card
from watchfloor.notify.sender import send_as_text, service_at

SECRET = "q7Vd2LmX9rTb4KwZ8nHc3YsE"
MARKUP = "rm *.py *.c <!channel> @everyone <@123> [here](http://x.example) <img src=x> git@host"


def card(**fields):
    return replace(sample_card(LONG_AGO), **{"project": "shop", "display_name": "Fix it", "agent": "codex"} | fields)


def everything_sent(waiting):
    return card_line(waiting).decode() + "".join(message_for([waiting], True) + message_for([waiting] * 4, True))


@pytest.mark.parametrize(
    "text",
    [
        f"psql postgres://app:{SECRET}@db/shop",
        f"export API_TOKEN={SECRET} && make",
        f"curl -H 'Authorization: Bearer {SECRET}' x",
        f"git clone https://ghp_{SECRET}{SECRET[:12]}@github.com/a/b",
        f'{{"password": "{SECRET}"}}',
        f"mysql -p{SECRET} shop",
    ],
)
def test_no_part_of_a_secret_is_sent_wherever_its_text_was_clipped(text):
    for length in range(10, len(text) + 1):
        clipped = clip(text, length)
        assert SECRET[:3] not in everything_sent(card(doing=clipped, display_name=clipped, task=clipped)), clipped


def test_a_secret_that_one_field_names_is_masked_in_the_others():
    sent = everything_sent(card(task=f"Use DB_PASSWORD={SECRET}", doing=f"./login {SECRET}"))
    assert SECRET not in sent and "./login [masked]" in sent


def test_a_card_is_one_line_in_any_encoding():
    line = card_line(card(doing="naïve\u2028line\nand\x85more"))
    assert len(line.decode("ascii").splitlines()) == 1 and json.loads(line)["doing"] == "naïve\u2028line\nand\x85more"


def test_a_message_says_who_and_what_in_two_lines_without_control_codes():
    asking = card(attention="permission", branch="main", machine="box", doing="Bash: \x1b[31mgit\npush")
    assert message_for([asking], True) == (
        "An agent needs permission",
        "shop · main · Fix it · codex · box\nBash: git push",
    )
    assert message_for([asking], False).body == "shop · codex · box"
    guessed = replace(asking, basis={"activity": Basis("inferred", "an edit is open")})
    assert message_for([guessed], True).title == "An agent probably needs permission"


@pytest.fixture
def request_to(monkeypatch):
    """Gives the body of the request that Apprise builds for an address. Nothing is sent."""
    bodies = []

    def keep(adapter, request, **options):
        bodies.append(request.body)
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", keep)

    def request_to(address):
        assert send_as_text(service_at(address), "A title", MARKUP)
        return json.loads(bodies[-1])

    return request_to


@pytest.mark.parametrize("options", ["", "?format=markdown"])
def test_slack_gets_no_mention_or_link(request_to, options):
    (attachment,) = request_to(f"slack://T1JJ3T3L2/A1BRTD4JD/{SECRET}{options}")["attachments"]
    assert "&lt;!channel&gt;" in attachment["text"] and "<" not in attachment["text"]
    assert "@everyone" not in attachment["text"]


@pytest.mark.parametrize(
    "address",
    [f"discord://1234567890/{SECRET}", f"discord://1234567890/{SECRET}?format=markdown", f"mmost://localhost/{SECRET}"],
)
def test_a_chat_that_reads_markdown_gets_it_escaped_once(request_to, address):
    text = str(request_to(address)).replace("\\\\", "\\")
    assert r"rm \*" in text and r"\[here\]" in text and "git@host" in text
    assert "@everyone" not in text and "<@123" not in text


def test_a_service_that_reads_html_gets_no_tag(request_to):
    text = request_to(f"tgram://123456789:{SECRET}/100")["text"]
    assert "&lt;img src=x&gt;" in text and "<img" not in text


def test_a_plain_service_gets_the_text_as_it_is(request_to):
    assert request_to("json://localhost/")["message"].replace("\u200b", "") == MARKUP


def test_a_linux_desktop_gets_no_tag():
    class NotifyDBus(apprise.NotifyBase):
        """In place of Apprise's, which needs a desktop."""

        def send(self, body, **more):
            self.body = body
            return True

    desktop = NotifyDBus()
    assert send_as_text(desktop, "A title", "<a href='x'>a & b</a>")
    assert desktop.body == "&lt;a href='x'&gt;a &amp; b&lt;/a&gt;"
