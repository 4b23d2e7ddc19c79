"""Tokens that are known by their issuer's prefix, wherever they stand."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets.spans import Span, merged
from watchfloor.rules.text.secrets.values import has_random_run

# No word of a language or of a program starts like these, so whatever follows is masked.
_SURE_PREFIXES = r"""
      gh[pousr]_ | github_pat_                                      # GitHub
    | gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|imt|agent)- | GR1348941    # GitLab
    | sk-(?:ant-(?:api|admin|oat|ort|sid)|proj-|svcacct-|or-v1-)    # Anthropic, OpenAI, OpenRouter
    | [sr]k_(?:live|test|prod)_ | whsec_                            # Stripe
    | xox[abcdeprs][-.] | xapp-\d                                   # Slack
    | AIza | ya29\. | GOCSPX-                                       # Google
    | AGE-SECRET-KEY- | b3BlbnNzaC1rZXktdjE                         # age, and the start of an OpenSSH key
"""
# These also start names such as npm_config_registry, so what follows has to look random.
_LIKELY_PREFIXES = r"""
      sk[-_] | gsk_ | xai- | pplx- | r8_ | hf_ | nvapi- | csk- | fw_ | tvly- | pcsk_ | lsv2_ | fc-  # Models and search
    | npm_ | pypi- | rubygems_ | dckr_(?:pat|oat)_ | oy2 | AKCp | cmVmdGtu | CLOJARS_               # Registries
    | do[opr]_v1_ | dapi | fo1_ | fm[12][ar]?_ | nf[pcoub]_ | rnd_ | vc[piark]_ | HRKU- | LTAI      # Hosting
    | cf(?:ut|at|k)_ | eyJhIjoi | ABSK | 1//0 | tskey- | pul- | atlasv1\.
    | sbp_ | sb_secret_ | pscale_ | napi_ | npg_ | AVNS_                                            # Databases
    | hv[sbr]\. | dp\.(?:pt|st|sa|ct)\. | ops_eyJ                                                   # Stores of secrets
    | SG\. | key- | re_ | xkeysib- | xsmtpsib-                                                      # Mail
    | shp(?:at|ca|pa|ss)_ | sq0(?:atp|csp)- | EAA[A-Z] | access_token\$production\$                 # Shops, Meta
    | sntry[su]_ | gl(?:sa|c)_ | NRAK- | phx_ | sq[apu]_ | dt0c01\. | CCIPAT_ | bkua_               # Monitoring, CI
    | lin_(?:api|oauth)_ | ntn_ | secret_ | ATATT | ATBB | figd_ | PMAK- | CFPAT- | pat-(?:na|eu)1- | sl\.[Bu]
"""
_WHOLE_SHAPES = r"""
      (?:AKIA|ASIA|ABIA|ACCA) (?: [0-9A-Z]{16} (?![0-9A-Z]) | [0-9A-Z]{1,15} (?=…) )  # AWS
      (?: [\s,:"']{1,8}+ [A-Za-z0-9+/]{40} (?![A-Za-z0-9+/]) )?    # Its secret key is next to it in a CSV file
    | eyJ [\w-]{8,500}+ \. (?: [\w-]*+ \. ){1,3}+ [\w-]{8,}+       # A JSON Web Token
    | eyJ (?:hbGci|0eXAi|raWQi) [\w.-]{12,}+                       # One that was cut, by how its header starts
    | SK [0-9a-f]{32} \b                                           # Twilio
    | [0-9a-f]{32} -us\d{1,2} \b                                   # Mailchimp
    | (?:bot)? \d{8,10} :AA [\w-]{30,}+                            # Telegram
    | [MNO] [A-Za-z0-9]{23,27} \. [\w-]{6} \. [\w-]{27,}+          # Discord
    | pat [A-Za-z0-9]{14} \. [0-9a-f]{64}                          # Airtable
    | [\w~.]{3} \dQ~ [\w~.-]{31,34}                                # Microsoft Entra
    | \$ (?:2[aby]|argon2i?d?|apr1|[156y]) \$ [\w./$=,+]{24,}+     # A password's hash, from which it can be guessed
"""
_TOKEN = lazy_pattern(
    rf"""
    (?<![A-Za-z0-9])  # Not inside a word, like the "sk-" of task-0123456789abcdef.
    (?= [\w.~/$:+-]{{12}} | [\w.-]{{6,11}}… )  # A quick test that most words fail.
    (?: (?P<whole> {_WHOLE_SHAPES} )
      | (?: (?P<sure> {_SURE_PREFIXES} ) | {_LIKELY_PREFIXES} )
        (?P<rest> [\w-]++ (?: [.+/=]{{1,2}}+ (?=[\w-]{{0,12}}[A-Z\d]) [\w-]++ )*+ ={{0,2}} ) )
    """,
    re.VERBOSE | re.ASCII,
)
# The commonest are known also when glued to the word before them, as after an undecoded `%20`.
_GLUED_TOKEN = lazy_pattern(r"gh[pousr]_[A-Za-z0-9]{36,}+|github_pat_\w{36,}+|sk-(?:ant|proj)-[\w-]{36,}+")

# Trying every prefix at every word is slow. So a copy of the text has each character of a word made `w`, and a plain
# search of that finds the few words that are long enough.
_AS_SHAPE = bytes(ord("w") if re.match(rb"[\w-]", bytes([byte])) else byte for byte in range(256))
_LONG_WORD = lazy_pattern(b"w" * 14 + rb"\S*+(?=(?P<next_word>.{0,8}+\S*+))", re.DOTALL)
"""The word after it is searched too, since an AWS key has two."""
_CUT = lazy_pattern("…")
_BEFORE_LONG_WORD = 32
"""Room for a prefix with dots in it, as in `dp.st.prod.…`."""
_SHORTEST_AFTER_SURE_PREFIX = 10
_SHORTEST_AFTER_LIKELY_PREFIX = 16
_MIXED_RUN = lazy_pattern(r"(?=[a-zA-Z]{0,40}\d)(?=\d{0,40}[a-zA-Z])[A-Za-z0-9]{16}")


def issued_tokens(text: str) -> Iterator[Span]:
    """Each token, with its prefix. One that an ellipsis cuts short counts too."""
    for stretch in _stretches_to_search(text):
        for found in _TOKEN.finditer(text, *stretch):
            if _is_token(found):
                yield Span(*found.span())
        for found in _GLUED_TOKEN.finditer(text, *stretch):
            yield Span(*found.span())


def _stretches_to_search(text: str) -> list[Span]:
    shape = text.encode("ascii", "replace").translate(_AS_SHAPE)
    # A token that was cut may be short.
    stretches = [Span(max(0, cut.start() - _BEFORE_LONG_WORD), cut.end()) for cut in _CUT.finditer(text)]
    for word in _LONG_WORD.finditer(shape):
        stretches.append(Span(max(0, word.start() - _BEFORE_LONG_WORD), word.end("next_word")))
    return merged(stretches)


def token_at_start(text: str) -> str | None:
    """The token with which the text starts, if it does."""
    found = _TOKEN.match(text)
    return found.group() if found and _is_token(found) else None


def _is_token(found: re.Match[str]) -> bool:
    if found["whole"]:
        return True
    rest = found["rest"]
    is_cut = found.string.startswith("…", found.end())
    if found["sure"]:
        return is_cut or len(rest) >= _SHORTEST_AFTER_SURE_PREFIX
    if is_cut:
        return has_random_run(rest, shortest=6)
    if len(rest) < _SHORTEST_AFTER_LIKELY_PREFIX:
        return False
    return has_random_run(rest) or _MIXED_RUN.match(rest) is not None
