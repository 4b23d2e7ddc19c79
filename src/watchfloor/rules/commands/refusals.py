"""Runs that checked nothing: the program was not there, refused its arguments, or found nothing to run."""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.output import without_noise
from watchfloor.rules.commands.shell import Part

_EDGE_CHARACTERS = 700
"""A program that gives up says why at once or at the end. In between, the same words may be what a test printed."""

_NO_PROGRAM = lazy_pattern(
    r"command not found"  # "bash: pytest: command not found"
    r"|sh: (?:\d{1,4}: )?\S{1,80}: not found"  # "sh: 1: jest: not found"
    r"|is not recognized as"  # "The term 'pytest' is not recognized as the name of a cmdlet"
    r"|[Mm]issing script|Script not found"  # 'npm error Missing script: "build"'
    r"|Command \"\S{1,80}\" not found"  # pnpm, yarn: 'Command "jest" not found'
    r"|No rule to make target .[\w:-]{1,80}'\. "  # "make: *** No rule to make target 'test'.  Stop."
    r"|no makefile found|no task \S{1,80} found|does not contain recipe"  # make, mise, just
    r"|connect to the Docker daemon"  # "Cannot connect to the Docker daemon at unix:///var/run/docker.sock."
    r"|service \S{1,80} is not running|Error response from daemon"  # docker exec, docker run
    r"|[Cc]ould not (?:locate|determine) executable|Failed to spawn"  # Volta, npx, uv
    r"|no tasks defined in|None of the selected packages has|Is it installed\?"  # mise, pnpm, rtk
    r"|This is not the tsc command"  # `npx tsc` without TypeScript
)
_REFUSED = lazy_pattern(
    r"""
      (?:[Uu]n(?:known|recogni[sz]ed)|[Ii]nvalid|[Ii]llegal|[Nn]o[ ]such|bad)
        [ ](?:command[ -]line[ ]|shorthand[ ]|CLI[ ])?
        (?:[Oo]ption|flag|[Aa]rgument(?=s?:)|switch|(?:sub)?command|[Pp]arameter)
    | unexpected[ ]argument[ ]['`]                      # cargo, ruff: "error: unexpected argument '--fast' found"
    | flag[ ]provided[ ]but[ ]not[ ]defined             # go
    | \n[Uu]sage:[ ]
    | (?:[Pp]ython[\d.]{0,5}(?:\.exe)?):[ ](?:No[ ]module[ ]named|can't[ ]open[ ]file)
    | No[ ]module[ ]named[ ]'?pytest
    | \n(?:=++[ ])?\d{1,9}[ ]deselected(?:,[ ]\d{1,9}[ ]warnings?)?[ ]in[ ]  # pytest, with a filter that fits nothing
    | no[ ]tests[ ]ran | file[ ]or[ ]directory[ ]not[ ]found
    | No[ ]tests?[ ](?:files[ ])?(?:were[ ])?found      # vitest: "No test files found, exiting with code 1"
    | did[ ]not[ ]match[ ]any[ ](?:test[ ]files|packages) | No[ ]files[ ]matching[ ]the[ ]pattern
    | No[ ]projects[ ]matched | No[ ]tests[ ]matching
    | no[ ](?:library[ ]targets|(?:test|bin|example)[ ]target[ ]named) | could[ ]not[ ]find[ ]`Cargo.toml`
    | go\.mod[ ]file[ ]not[ ]found | cannot[ ]find[ ]main[ ]module | does[ ]not[ ]contain[ ]main[ ]module
    | matched[ ]no[ ]packages | :[ ]directory[ ]not[ ]found | no[ ]Go[ ]files[ ]in
    | Could[ ]not[ ]read[ ]package\.json | ERR_PNPM_NO_(?:IMPORTER_MANIFEST|PKG_MANIFEST|SCRIPT)
    | (?:Task|Project)[ ]'\S{1,80}'[ ]not[ ]found | Unknown[ ]lifecycle[ ]phase | there[ ]is[ ]no[ ]POM
    | MSB100[139] | MISSING[ ]DEPENDENCY | can't[ ]load[ ]config | couldn't[ ]find[ ]an?[ ](?:eslint\.)?config
    | parallel[ ]golangci-lint[ ]is[ ]running
    | :[ ]no[ ]matches[ ]found:[ ]                      # zsh, for a pattern that fits no file
    """,
    re.VERBOSE,
)
_FILTER_COMPLAINS = lazy_pattern(r"\n(?:e?grep|rg|head|tail|sed|awk|jq): ")
_NO_FILE = lazy_pattern(r"[Nn]o such file|Cannot find module|cannot load such file|does not exist|Could not open input")
_PACKAGE_WITHOUT_TESTS = lazy_pattern(r"\[no test(?: files|s to run)\]")  # go test: "?  shop/cart  [no test files]"
_NO_TESTS = lazy_pattern(
    r"\n(?:=+ )?\d+ (?:skipped|deselected)(?:, \d+ \w+)? in "  # pytest: "=== 3 skipped in 0.01s ==="
    r"|running 0 tests|\nRan 0 tests|\n0 examples, 0 failures|\n *0 passing"  # cargo, unittest, rspec, mocha
    r"|Tests:? +\d+ skipped(?:, \d+ total| \()"  # jest, vitest
    r"|[Nn]o tests? (?:ran|found|files found|were found)"  # pytest: "no tests ran in 0.01s"; jest: "No tests found"
)
_SOME_PASSED = lazy_pattern(
    r"\nok  \t(?!.*no tests to run)|--- PASS"  # go test
    r"|[\s=][1-9]\d{0,8} pass(?:ed|ing)?\b| PASSED\b|\(pass\) |\n\s{0,12}✓ "
)


def lacks_program(text: str) -> bool:
    """Whether there was nothing to start."""
    return _NO_PROGRAM.search(_edges(text)) is not None


def was_refused(part: Part, text: str) -> bool:
    """Whether the part started, but gave up before it came to the code. Ask only if `text` has no verdict."""
    edges = _edges(text)
    # The words may be a filter's, or the name of a test: "✓ rejects an unknown flag".
    if _FILTER_COMPLAINS.search(edges) or _SOME_PASSED.search(edges):
        return False
    if _REFUSED.search(edges):
        return True
    # A missing file is the command's fault only if the command names it. Otherwise the code may have asked for it.
    paths = [word.removeprefix("./") for word in part.words if "/" in word or "." in word.strip(".")]
    return any(_NO_FILE.search(line) and any(path in line for path in paths if path) for line in edges.split("\n"))


def ran_no_tests(text: str, whole: bool = True) -> bool:
    """A package without tests does not count if another has some, or may have where the text is not `whole`."""
    if _SOME_PASSED.search(text):
        return False
    return bool(_NO_TESTS.search(text) or (whole and _PACKAGE_WITHOUT_TESTS.search(text)))


def _edges(text: str) -> str:
    start = without_noise(text[: 2 * _EDGE_CHARACTERS])[:_EDGE_CHARACTERS]
    return f"\n{start}\n{text[-_EDGE_CHARACTERS:]}"
