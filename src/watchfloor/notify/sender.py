"""The process that sends one message through Apprise. Nothing else imports Apprise.

Its standard input is `{"address": …, "message": [title, body]}`. With no message, it only checks the address.
It answers with its exit status and the last line of its standard error, which may hold parts of the address.
"""

import html
import json
import logging
import re
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase

REFUSED = 10
"""The service could not be reached, or turned the message down."""
UNANSWERED = 11
"""The service took too long to answer, so the message may have arrived."""
_NO_APPRISE = 12
_WRONG_ADDRESS = 13
_UNSUPPORTED = 14
REASONS = {
    UNANSWERED: "the service did not answer in time, so the message may or may not have arrived",
    _NO_APPRISE: "Apprise is not installed; install watchfloor[notify]",
    _WRONG_ADDRESS: "Apprise does not understand it; check its form in Apprise's documentation",
    _UNSUPPORTED: "Apprise cannot use this service here; `apprise --details` says what it needs",
}
"""For the statuses that need no further word."""

# These services read Markdown even in what Apprise sends them as plain text.
_ALWAYS_MARKDOWN = {"NotifyDiscord", "NotifyFluxer", "NotifyGuilded", "NotifyMattermost", "NotifyRevolt"}
_MARKDOWN_MARK = re.compile(r"[\\`*_~|\[\]<>#]")
# Zulip reads Markdown too, but takes no backslash for an escape.
_LINK_TARGET = re.compile(r"(?<=\])(?=\()")
# Linux desktops read tags such as <a> and <img> in a notification's body.
_ALWAYS_TAGS = {"NotifyDBus", "NotifyGLib"}
# No escape keeps a chat from calling `@everyone`, `@name` or `<@123>`. An address such as git@host calls nobody.
_MENTION = re.compile(r"(?<!\w)@(?=\S)|@(?=everyone|here)")
_ZERO_WIDTH_SPACE = "\u200b"


class _FirstComplaint(logging.Handler):
    """Apprise gives its reasons only to the log. The first is the cause, and later ones sum up."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.text = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.text = self.text or " ".join(record.getMessage().split())


def main() -> int:
    """Do the job on standard input, and give the exit status."""
    job = json.load(sys.stdin.buffer)
    complaint = _FirstComplaint()
    logging.getLogger("apprise").addHandler(complaint)
    try:
        service = service_at(job["address"])
    except ImportError:
        return _NO_APPRISE
    if service is None:
        return _UNSUPPORTED if "disabled" in complaint.text else _WRONG_ADDRESS
    if job["message"] is None:
        return 0

    started = time.monotonic()
    if send_as_text(service, *job["message"]):
        return 0
    print(complaint.text or "Apprise could not send it", file=sys.stderr)
    if time.monotonic() - started >= service.socket_read_timeout:
        return UNANSWERED
    return REFUSED


def service_at(address: str) -> "NotifyBase | None":
    """Apprise's sender for an address, or None if it has none. Raises ImportError if Apprise is not installed."""
    from apprise import Apprise, AppriseAsset

    # With Apprise's own icons, some services would fetch them from its web site.
    asset = AppriseAsset(app_id="watchfloor", app_desc="watchfloor", image_url_mask="", image_url_logo="")
    return Apprise.instantiate(address, asset=asset)


def send_as_text(service: "NotifyBase", title: str, body: str) -> bool:
    """Send a body so that it is shown as it is written, and calls nobody. Gives whether that worked."""
    from apprise import Apprise, NotifyFormat

    body = _MENTION.sub("@" + _ZERO_WIDTH_SPACE, body)
    # Where Apprise knows that a service gets HTML, Markdown or Slack's markup, it does the escaping.
    if service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.TEXT:
        kind = type(service).__name__
        if kind in _ALWAYS_MARKDOWN:
            body = _MARKDOWN_MARK.sub(r"\\\g<0>", body)
        elif kind == "NotifyZulip":
            body = _LINK_TARGET.sub(_ZERO_WIDTH_SPACE, body)
        elif kind in _ALWAYS_TAGS:
            body = html.escape(body, quote=False)
    return bool(Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT))


if __name__ == "__main__":
    sys.exit(main())
