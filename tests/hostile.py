"""Text that would do harm if a page or an export took it for anything but text."""

HOSTILE = "<script>alert(1)</script><style> ![x](https://example.test/x.png) [y](javascript:alert(1)) \x1b]0;t\x07\n```"
