"""A PowerShell line in the words of a POSIX shell, as far as is needed to see which programs it starts."""

import re
import shlex

from watchfloor.model.patterns import lazy_pattern

_SIGN = lazy_pattern(
    r"""
    [;|\n{(] [ ]{0,8}
    (?: &(?:[ ]["'.$\w]|["'])                                     # & "C:\Python\python.exe" -m pytest
      | \$env: | \$\w{1,40}[ ]=[ ]                                # $env:CI = 1
      | foreach[ ]?\( | if[ ]?\([$-]
      | (?:Get|Set|Select|Out|Write|Where|ForEach|Push|Remove|Test|New|Tee)-[A-Z]  # Select-Object -Last 5
      | \.\\\w                                                    # .\gradlew.bat test
    )
    """,
    re.VERBOSE,
)
_TOKEN = lazy_pattern(
    r"""
      (?P<redirect> [2*]>&1 | [2*]?>>? )
    | (?P<joiner> && | \|\| | \| )
    | (?P<end> [;\n{}()] )
    | (?P<word> @'\r?\n.*?(?:\n'@|\Z) | @"\r?\n.*?(?:\n"@|\Z)    # A here-string.
              | (?: "(?:`.|[^"`])*+"? | '[^']*+'? | [^\s;|&{}()>"'] )++ )
    """,
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset("if elseif else foreach for while try catch finally do switch function param".split())
_EQUIVALENTS = {
    "Write-Host": "echo",
    "Write-Output": "echo",
    "Get-Content": "cat",
    "Set-Location": "cd",
    "Push-Location": "pushd",
    "Pop-Location": "popd",
    "Select-String": "grep",
    "Out-String": "cat",
    "Tee-Object": "tee",
}
CMDLET = lazy_pattern(r"[A-Z][A-Za-z]{1,12}-[A-Z][A-Za-z]{1,30}")


def is_powershell(command: str) -> bool:
    """Whether the line has a form that only PowerShell uses. A heredoc shows that it is only quoting one."""
    return "<<" not in command and _SIGN.search(f"\n{command}") is not None


def as_posix(command: str) -> str:
    """The line's commands. Those in braces become statements of their own, and expressions become `:`."""
    statements = []
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(command.replace("`\n", " ") + "\n"):
        if token.lastgroup != "end":
            tokens.append(token)
        elif tokens:
            statements.append(_statement(tokens))
            tokens = []
    # The exit status of a block is not that of its last command.
    if command.rstrip().endswith("}"):
        statements.append(":")
    return "\n".join(statements)


def _statement(tokens: list[re.Match[str]]) -> str:
    pieces = []
    words: list[str] = []
    for token in tokens:
        if token.lastgroup == "joiner":
            pieces += [_command(words), token[0]]
            words = []
        elif token.lastgroup == "redirect":
            words.append(token[0].replace("*>&", "2>&").replace("*", "&"))
        else:
            words.append(_word(token[0]))
    return " ".join([*pieces, _command(words)])


def _word(text: str) -> str:
    if text == "$null":
        return "/dev/null"
    return shlex.quote(text.replace('"', "").replace("'", "").replace("\\", "/"))


def _command(words: list[str]) -> str:
    if words[1:2] == ["="]:  # `$result = npm test`, or `$env:CI = 1`
        return ":" if len(words) < 4 else f"result=$({_command([word for word in words[2:] if word != '='])})"
    if not words or words[0] in _KEYWORDS or words[0].lstrip("'").startswith(("$", "[", "-", "@", ">", "2>")):
        return ":"
    name, *arguments = words
    if name in ("Select-Object", "select"):
        return "head" if "-First" in arguments else "tail"
    return " ".join([_EQUIVALENTS.get(name, name), *arguments])
