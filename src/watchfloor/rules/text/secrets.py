"""Masking secrets in text that leaves the machine. It knows common shapes, and cannot know them all."""

import re
from typing import Any

MASK = "[masked]"
_TOKEN = re.compile(
    r"(?<![A-Za-z0-9_-])(?:"
    r"sk-[A-Za-z0-9_-]{16,}+|[sr]k_(?:live|test)_\w{12,}+|gh[pousr]_\w{20,}+|github_pat_\w{20,}+|glpat-[\w-]{16,}+"
    r"|xox[abeprs]-[\w-]{10,}+|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30,}+|ya29\.[\w-]{20,}+|hf_\w{20,}+|npm_\w{30,}+"
    r"|pypi-[\w-]{30,}+|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+)"
)
# Text may have been clipped in mid-key, so the end line is optional.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w+/=\s\\:,]|-(?!----))*+(?:-----END [A-Z ]{0,50}-----)?"
)
_AFTER_A_NAME = re.compile(
    r"""((?:password|passwd|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|secret[_-]?key"""
    r"""|credentials?)"""
    r"""(?:\\?["'])?[ \t]{0,3}[=:][ \t]{0,3}"""
    r"""|--(?:password|token|api-key)[ ]|\b(?:Bearer|Authorization: (?:Basic|Token)) )"""
    r"""(?:(\\?["'])[^"'\n\\]{4,400}+|[^\s"'\\,;()\[\]{}<>$]{6,}+(?![(\[]))""",
    re.IGNORECASE,
)
_AFTER_A_USER = re.compile(
    r"""(://[^\s/:@]{0,100}+:)[^\s/@]{1,300}+(?=@)|( (?:-u|--user) ["']?[^\s:]{1,100}+:)[^\s"']++"""
)
_CODE = re.compile(
    r"(?:string|number|boolean|undefined|Optional|(?:process\.env|os\.environ|self|this|config|settings)\.[\w.]+)$"
)


def _hide(found: re.Match[str]) -> str:
    is_code = not found[2] and _CODE.match(found[0], len(found[1]))
    return found[0] if is_code else found[1] + (found[2] or "") + MASK


def mask(text: str) -> str:
    text = _TOKEN.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    text = _AFTER_A_NAME.sub(_hide, text)
    return _AFTER_A_USER.sub(lambda found: (found[1] or found[2]) + MASK, text)


def mask_all(value: Any) -> Any:
    """The same JSON value with every string in it masked."""
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return mask(value) if isinstance(value, str) else value
