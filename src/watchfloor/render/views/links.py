"""Addresses of pages. They are relative, so they hold under any prefix at which the app is mounted."""

from urllib.parse import quote


def session_url(
    id: str, source: str | None = None, at: int | None = None, words: str | None = None, view: str | None = None
) -> str:
    """The address of a session's page. It opens on the outcome, on `view`, or in the transcript at the position `at`.

    `words` is a search query, whose matches the page then marks.
    """
    url = f"session?id={quote(id)}"
    if source:
        url += f"&source={quote(source)}"
    if view:
        url += f"&view={view}"
    if words:
        url += f"&q={quote(words)}"
    if at:
        url += f"&at={at}#e{at}"
    return url
