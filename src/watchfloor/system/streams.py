"""Standard output and error, made to behave the same on every system."""

import os
import sys


def prepare_output() -> None:
    """Call it before anything is printed."""
    if sys.stdout is None or sys.stderr is None:  # As under pythonw.exe, which a Windows task runs.
        nowhere = open(os.devnull, "w")  # noqa: SIM115
        sys.stdout = sys.stdout or nowhere
        sys.stderr = sys.stderr or nowhere
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and not stream.isatty():
            # A pipe would get the old code page, which lacks most characters, and line ends that spoil a patch.
            encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
            stream.reconfigure(encoding=encoding, newline="\n")  # type: ignore[union-attr, unused-ignore]
        # A title may hold characters that the terminal's encoding lacks.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
