"""Why a port cannot be had."""

import os

# `os.strerror` calls each of these "Unknown error".
_WINDOWS_ERRORS = {
    10013: "Permission denied, or Windows has reserved it",
    10048: "Address already in use",
    10049: "Cannot assign requested address",
    11001: "Name or service not known",
}


def error_in_words(number: int) -> str:
    return _WINDOWS_ERRORS.get(number) or os.strerror(number)
