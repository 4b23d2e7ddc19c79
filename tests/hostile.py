"""Text that would do harm if a page, an export or a terminal took it for anything but text."""

HOSTILE = (
    "<script>alert(1)</script>"
    "<style> "  # Never closed, so it would swallow the rest of a page.
    "![x](https://example.test/x.png) "  # An image would tell another host that it was looked at.
    "[y](javascript:alert(1)) "
    "\x1b]0;t\x07"  # Sets the title of a terminal's window.
    "\n```"  # Never closed, so it would swallow the rest of a Markdown file.
)
