"""Which calls could print a secret. To search all output would cost too much, so only theirs is searched."""

import re
from enum import IntEnum
from functools import lru_cache

from msgspec import Struct

from watchfloor.model.events import Event
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import mapping, string
from watchfloor.rules.commands import shell
from watchfloor.rules.commands.shell import Part
from watchfloor.rules.session.paths import project_path

_SEARCHED_CHARACTERS = 1000
"""Of a command line. What comes later is nearly always a heredoc."""
_MAX_NAMES = 8


class Source(IntEnum):
    """What a call prints, in order of how readily a value in it is taken for a secret."""

    OTHER = 0
    """Code, examples and the like, in which nothing is."""
    SETTINGS = 1
    """Configuration, in which a value is a secret only if it looks like one."""
    SECRETS = 2
    """The environment or a file of credentials, in which any value with a secret's name is one."""


class Exposure(Struct, array_like=True):
    """How a call could print a secret."""

    source: Source = Source.OTHER
    """With `OTHER`, only the lines that a search marks as another kind of file's count."""
    bare: list[str] = []
    """The names of secrets that it asks to have printed alone, as `echo $TOKEN` does."""
    alone: bool = False
    """Nothing else on its line prints."""
    beside_code: bool = False
    """Its line prints other files too, as `cat .env; cat test_login.py` does, and theirs may be made-up secrets."""


_READERS = frozenset(
    "cat bat head tail less more nl tac sed awk cut sort strings tr jq yq diff grep egrep rg ag "
    "type get-content gc select-string".split()
)
_SEARCHERS = ("grep", "egrep", "rg", "ag", "select-string")
_SCRIPTED = (*_SEARCHERS, "sed", "awk", "jq", "yq")
"""Their first argument is a pattern or a script, though it may look like a file's name, as in `grep .env *.go`."""
_SILENT = ("cd", "source", ".", "set", "export", "[", "test", "true")
_PATH_ARGUMENTS = ("file_path", "absolute_path", "path", "glob", "include", "dir_path")

_EXAMPLE = lazy_pattern(
    r"example|sample|template|\.(?:dist|tpl|tmpl|defaults?|schema|test|testing|ci)$"
    r"|(?:^|/)(?:tests?|__tests__|spec|e2e|testdata|_{0,2}fixtures?_{0,2}|docs?|node_modules)/"
)
_CODE_OR_PROSE = lazy_pattern(r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|md|mdx|html|snap|lock)$")
_COMMON_CODE = (".py", ".ts", ".tsx", ".js", ".go", ".rs", ".java", ".md")
_SECRETS_FILE = lazy_pattern(
    r"""
    (?:^|/)
    (?: \.env (?:rc|[.*_-][^/]{0,40})? | [^/]{1,80}\.env | \.dev\.vars | environ
      | \.(?:npmrc|pypirc|netrc|git-credentials|s3cfg|my\.cnf|vault-token)
      | \.?(?:credentials|secrets?) (?:\.[^/]{1,30})?
      | auth\.json | gh/hosts\.yml | \.docker/config\.json | \.kube/config | kubeconfig
      | [^/]{0,80} (?:service[_-]?account|client_secret) [^/]{0,80}\.json
      | [^/]{1,80}\.(?:tfvars|tfstate|pem|key) | id_(?:rsa|ed25519|ecdsa)
    )$
    """,
    re.VERBOSE,
)
_SETTINGS_FILE = lazy_pattern(
    r"""
    (?:^|/)
    (?: [^/]{0,40} (?:config|settings|compose|application|database|mcp|\.claude) [^/]{0,40}
        \.(?:json|ya?ml|toml|ini|properties|xml)
      | (?:gradle|local|key|keystore)\.properties
      | \.git/config | \.(?:bashrc|zshrc|zshenv|bash_profile|zprofile|profile)
    )$
    """,
    re.VERBOSE,
)

# These are tried on a simple command's words, joined by spaces and in lower case.
_PRINTS_SECRETS = lazy_pattern(
    r"""
      ^(?: (?:docker|podman|kubectl|ssh|fly|heroku|railway)[ ].{0,200}[ ] )? (?:env|printenv) (?:[ ]-0)? $
    | ^(?: set | export(?:[ ]-p)? | declare[ ]-[px]{1,2} | (?:get-childitem|gci|dir|ls)[ ]env:\S* )$
    | ^(?: doppler[ ]secrets | heroku[ ]config | railway[ ]variables | vault[ ](?:kv[ ]get|read)
         | kubectl[ ].{0,80}get[ ]secret | mise[ ]env | direnv[ ]export
         | gh[ ]auth[ ]status[ ].{0,60}(?:-t|--show-token)\b
         | aws[ ](?:sts|configure[ ]export-credentials|iam[ ]create-access-key)
       )
    """,
    re.VERBOSE,
)
_PRINTS_SETTINGS = lazy_pattern(r"git (?:remote|config)|docker(?: \w+)? inspect|docker[ -]compose .{0,80}config")
_PRINTS_ONE_SECRET = lazy_pattern(
    r"gh auth token|gcloud auth (?:application-default )?print-\w+-token|az account get-access-token|op read"
    r"|heroku auth:token|aws (?:ecr get-login-password|secretsmanager get-secret-value|configure get \w*secret\w*)"
    r"|security find-\w+-password"
)
# $TOKEN, ${TOKEN:-none} or $env:TOKEN, but not ${TOKEN:+set}, ${#TOKEN} or ${TOKEN:0:4}.
_PRINTED_VARIABLE = lazy_pattern(r"\$(?:env:|\{(?=\w{1,60}(?:\}|:?-)))?(\w{1,60})")
_SECRET_NAME = lazy_pattern(
    r"(?:password|passwd|secret|token|(?:api|access|private|secret)[_-]?key|credentials?"
    r"|(?:^|[_.-])(?:pass|pwd|passphrase))(?:_(?:base|\d+|prod|production|staging|dev|live))?$",
    re.IGNORECASE,
)
_KEY_NAME = lazy_pattern(r"(?:[_.-]v?key|_pat|auth|key-data)$", re.IGNORECASE)
# Vite and Create React App put the variables with their prefixes into the page that every visitor gets.
_PUBLIC_NAME = lazy_pattern(
    r"public|publishable|anon_|site_?key|gpg_key|page_?token|^pwd$|^vite_|^react_app_", re.IGNORECASE
)

# Every call comes through here, and to parse a line costs as much as all else that is done with it. So the signs
# below rule most calls out first. They are loose, but must let through all that the patterns above would match.
_FILE_SIGN = lazy_pattern(
    r"""
    \. (?: env (?:rc)? | json | ya?ml | toml | ini | properties | xml | pem | key | tf(?:vars|state) | vars | cnf
         | [a-z]{2,4}rc | zshenv | s3cfg | vault-token | (?:z|bash_)?profile | (?:git|kube)/config
       ) \b
    """,
    re.VERBOSE,
)
_PATH_BOUNDS = lazy_pattern(r"[\s\"':=]")
_SIGNS = {
    "env": r"env(?:iron\b|:|(?: -0)? *+(?:$|[|;&\n\"']))|printenv",
    "$": r"\$(?:env:|\{)?\w{0,60}(?:key|token|secret|pass|pwd\w|credential|_pwd|_pat\b|auth|_url)",
    "secret": r"[ /.]secrets?(?:[ \"']|$)|secretsmanager",
    "credential": r"[ /.-]credentials?(?:[ \"']|$)",
    "auth": r"auth(?: token| print-| application-default|:token| status .{0,60}-t)",
    "config": r"(?:git|heroku|compose.{0,80}) config|kubeconfig",
    "id_": r"id_(?:rsa|ed25519|ecdsa)",
    " inspect ": "",
}
"""By a plain word, a pattern that is tried only if that word is there."""
_SIGN_PATTERNS = [(word, lazy_pattern(pattern)) for word, pattern in _SIGNS.items()]
_STORE_COMMANDS = ("aws ", "az ", "vault ", "railway ", "op ", "security ", "direnv ", "declare", "export -p", "set |")
_SEARCH_FOR_SECRETS = lazy_pattern(r"key|token|secret|pass")


def is_secret_name(name: str) -> bool:
    """Whether the name says that its value is a secret: `DB_PASSWORD`, but not `PASSWORD_FILE` or `MAX_TOKENS`."""
    return bool(_SECRET_NAME.search(name)) and not is_public_name(name)


def is_key_name(name: str) -> bool:
    """Whether it may be a secret's name. `STRIPE_KEY` is and `SORT_KEY` is not, so the value must tell."""
    return bool(_KEY_NAME.search(name))


def is_public_name(name: str) -> bool:
    return bool(_PUBLIC_NAME.search(name))


def source_of(path: str) -> Source:
    """What a file holds, as far as its path says."""
    path = path.replace("\\", "/").lower()[-200:]
    if _SECRETS_FILE.search(path):
        source = Source.SECRETS
    elif _SETTINGS_FILE.search(path):
        source = Source.SETTINGS
    else:
        return Source.OTHER
    if is_code_or_example(path):
        return Source.OTHER
    return source


def is_code_or_example(path: str) -> bool:
    path = path.replace("\\", "/").lower()
    return bool(_CODE_OR_PROSE.search(path) or _EXAMPLE.search(path))


def exposure_of(call: Event, cwd: str) -> Exposure | None:
    """How the call could print a secret, or None if it is not one that could."""
    if call.command:
        line = call.command[:_SEARCHED_CHARACTERS].lower()
        if _names_a_source(line) or _has_sign(line):
            return _of_command(call.command, cwd)
        if "git remote" in line:  # It is common, and only an address in its output counts, so it is not parsed.
            return Exposure(Source.SETTINGS, beside_code=True)
        is_search = "grep " in line or "rg " in line
        return Exposure() if is_search and _SEARCH_FOR_SECRETS.search(line) else None
    if call.action not in ("inert", "other") or call.todos is not None:
        return None
    arguments = mapping(call.input)
    if "pattern" not in arguments:
        source = _source_in_project(call.text, cwd)
        return Exposure(source, alone=True) if source else None
    paths = [string(value) for name, value in arguments.items() if name in _PATH_ARGUMENTS]
    source = max([_source_in_project(path, cwd) for path in paths], default=Source.OTHER)
    if source or _SEARCH_FOR_SECRETS.search(call.text.lower()):
        return Exposure(source, alone=True)
    return None


def _source_in_project(path: str, cwd: str) -> Source:
    # Its last two parts are enough to rule it out, but the folders above may still show that it is an example.
    if path.endswith(_COMMON_CODE) or not _may_be_a_source(path[-100:]):
        return Source.OTHER
    return source_of(project_path(path, cwd))


@lru_cache(maxsize=512)  # Agents read the same files again and again.
def _may_be_a_source(path: str) -> bool:
    path = "/".join(path.replace("\\", "/").lower().split("/")[-2:])
    if _CODE_OR_PROSE.search(path):
        return False
    return bool(_SECRETS_FILE.search(path) or _SETTINGS_FILE.search(path))


def _names_a_source(line: str) -> bool:
    for sign in _FILE_SIGN.finditer(line):
        start = line.rfind(" ", 0, sign.start()) + 1
        word = _PATH_BOUNDS.split(line[start : sign.end()])[-1]
        if _may_be_a_source(word):
            return True
    return False


def _has_sign(line: str) -> bool:
    for word, pattern in _SIGN_PATTERNS:
        if word in line and pattern.search(line):
            return True
    return line.startswith(_STORE_COMMANDS)


def _of_command(command: str, cwd: str) -> Exposure | None:
    parts = shell.parse(command) or []
    sources = [source for part in parts for source in _sources_printed(part, cwd)]
    source = max(sources, default=Source.OTHER)
    bare = [name for part in parts for name in _bare_secrets(part, command)]
    if not (source or bare or any(_program(part) in _SEARCHERS for part in parts)):
        return None
    printing = [part for part in parts if part.name not in _SILENT and not part.fed]
    names = list(dict.fromkeys(bare))[:_MAX_NAMES]
    return Exposure(source, names, alone=len(printing) == 1, beside_code=Source.OTHER in sources)


def _program(part: Part) -> str:
    return part.name.rpartition("/")[2].lower()


def _sources_printed(part: Part, cwd: str) -> list[Source]:
    """One for each file or store that the command prints."""
    if part.writes or not part.words:
        return []
    words = [word.lower() for word in part.words]
    if words[0] == "sudo":
        del words[0]
    line = " ".join(words)
    if _PRINTS_SECRETS.match(line):
        return [Source.SECRETS]
    if _PRINTS_SETTINGS.match(line):
        return [Source.SETTINGS]
    folder = f"{part.folder.lower()}/" if part.folder else ""
    return [source_of(project_path(folder + path, cwd.lower())) for path in _files_printed(words, line)]


def _files_printed(words: list[str], line: str) -> list[str]:
    if line.startswith(("ssh ", "docker exec ", "kubectl exec ")):
        _, _, remote_arguments = line.partition(" cat ")
        return remote_arguments.split()
    arguments = [word for word in words[1:] if not word.startswith("-") and not word.isdigit()]
    if line.startswith(("git show", "git diff")):
        return [word.rpartition(":")[2] for word in arguments]  # git show HEAD:.env
    if not words or words[0] not in _READERS:
        return []
    if words[0] in _SCRIPTED:
        included = [word.removeprefix("--include=") for word in words if word.startswith("--include=")]
        return included or arguments[1:]
    return arguments


def _bare_secrets(part: Part, command: str) -> list[str]:
    # What goes down a pipe, as to `wc -c` or `docker login`, or into `$(...)`, does not reach the model.
    if part.writes or part.piped or f"$({part.name} " in command:
        return []
    program = _program(part)
    if program in ("echo", "printf", "write-output", "write-host"):
        names = _PRINTED_VARIABLE.findall(" ".join(part.words[1:]))
    elif program == "printenv":
        names = [word for word in part.words[1:] if word.isidentifier()]
    elif printer := _PRINTS_ONE_SECRET.match(" ".join(part.words)):
        return [f"`{printer.group()}`"]
    else:
        return []
    return [name for name in names if is_secret_name(name) or is_key_name(name) or name.endswith("_URL")]
