"""Lines that only look at things, such as `cd api && rg -n total src | head`. They are known without parsing."""

import re

from watchfloor.model.patterns import lazy_pattern

# An argument in which the shell finds nothing to run.
_ARGUMENT = r"""
    (?: [\w./,:@+=*~^%-]++                                    # Plain,
      | '[^']*+'                                              # in single quotes,
      | "(?: [^"\\`$]++ | \\[^\n] | \$(?=[\w"|\\]) )*+"       # or in double quotes without a substitution.
    )++
"""
_COMMAND = rf"""
    (?: (?: cat | head | tail | ls | rg | grep | wc | nl | cd | pwd | echo | find | sort | uniq | cut | tr | jq
          | true | sleep | which
          | git[ ](?:status|diff|log|show|add|fetch|branch|rev-parse|remote|ls-files|grep|blame)
          | gh[ ](?:api | (?:pr|run|issue)[ ](?:view|list|diff|checks))
        )
        (?: [ ] (?!2>) {_ARGUMENT} )*+
      | sed[ ]-n (?: [ ] (?!2>|['"]*+-) {_ARGUMENT} )++      # No further option, since it could be `-i`.
    )
    (?: [ ]2> (?:&1|/dev/null) )?
"""
_LINE = lazy_pattern(rf"{_COMMAND} (?: (?: [ ]?(?:&&|\|\|?|;)[ ]? | \n ) {_COMMAND} )*+", re.VERBOSE)


def only_reads(command: str) -> bool:
    """True only if the line runs no check and changes no file. It misses some such lines."""
    return _LINE.fullmatch(command) is not None
