"""Finding tests, assertions and skips in a piece of test code, by the usual spellings of the common languages."""

import re
from functools import lru_cache

from msgspec import Struct

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.session.paths import is_temporary

_SEARCHED_CHARACTERS = 100_000

_TEST_FILE = lazy_pattern(
    r"""
      (?: ^|/ ) test[_-][^/]{1,100} \. (?:py|rb|[cm]?js|c|cc|cpp|sh|lua|R)$
    | [._-] (?:tests?|spec|cy|unittest) \. (?:py|go|rb|rs|exs|dart|[cm]?[jt]sx?|c|cc|cpp|sh|lua)$
    | (?:Tests?|Spec|IT) \. (?:java|kt|scala|groovy|cs|fs|php|swift)$
    | (?: ^|/ ) (?:tests?|__tests__|spec|e2e) / (?:.{0,200}/)? [^/]{1,100} \. (?:rs|[cm]?[jt]sx?|c|cc|cpp)$
    | (?: ^|/ ) tests\.(?:py|rs)$ | \.bats$
    """,
    re.VERBOSE,
)
_NOT_THE_SUITE = lazy_pattern(r"(?:^|/)(?:fixtures?|testdata|node_modules|dist|out|build|target)/")
_PROBE = lazy_pattern(r"(?<![a-z])(?:debug|probe|scratch|repro|tmp|temp)(?![a-z])")
_WORD_START = lazy_pattern(r"(?<=[a-z])(?=[A-Z])")

_TEST = lazy_pattern(
    r"""
      (?:async[ ])? def[ ]test\w*                                         # Python, minitest
    | func[ ](?:\([^)]{1,60}\)[ ])? (?:Test(?!Main\b)|test)\w*\(          # Go, XCTest
    | [xf]?(?:it|test|specify|scenario) (?:\.\w{1,12}){0,2} (?:\([ ]?(?:["'`\[]|$)|[ ]["'])  # Jest, RSpec, ExUnit
    | \#\[(?:\w{1,20}::)?(?:test|rstest)\b                                # Rust
    | @(?:Test|ParameterizedTest|test)\b | \[(?:Fact|Theory|Test|TestMethod)\b  # JUnit, Bats, .NET
    | (?:public[ ])?function[ ]test | TEST(?:_F|_P|_CASE)?\(              # PHPUnit, GoogleTest, Catch2
    """,
    re.VERBOSE,
)
_ALWAYS_TRUE = lazy_pattern(
    r"(?:self\.)?assert(?:True|!)?[ (]true\)?;?$|expect\(true\)\.to(?:Be|Equal)\(true\)", re.IGNORECASE
)
_ASSERTION = lazy_pattern(
    r"""
    (?:await[ ]|return[ ]|try[ ])? (?:self\.|\$this->|self::|Assertions\.)?
    (?: (?:assert|Assert|refute|XCTAssert|ASSERT_|EXPECT_|REQUIRE|CHECK)\w*[ .(!]
      | \#?expect\w*[ .(] | require\.[A-Z] | t\.(?:Error|Fatal|is\(|deepEqual)
      | (?:verify|check)\w*\( | with[ ](?:pytest\.raises|self\.assert)
      | [^\n]{1,120} \.(?:should\b|Should\w*\(|must_|assert_\w{1,30}\()
    )
    """,
    re.VERBOSE,
)
# In Go, the check of a helper's error goes wherever the call goes, and says nothing about the code under test.
_ERROR_CHECK = lazy_pattern(r"if (?:.{0,200}; )?err != nil (?:\{|\|\|)|require\.NoError\(")
_SKIP = lazy_pattern(
    r"""
      (?:@|pytestmark[ ]=[ ]) (?:pytest\.mark\.|unittest\.)?
      (?: skip\b | skip[Ii]f\(True | expectedFailure | xfail(?:$|\((?:\)|$|reason|strict|raises|run)) )
    | (?:pytest\.(?:skip|xfail)|self\.skipTest|this\.skip|[tb]\.Skip(?:f|Now)?|GTEST_SKIP|throw[ ]XCTSkip)\(
    | (?:it|test|describe|suite|context) (?:\.describe)? \.(?:skip|only|todo|fixme|failing|fails)
      (?: \.each | \([ ]?(?:["'`)]|true|$) )                        # Not Playwright's test.skip(isMobile).
    | (?:x(?:it|test|describe|context|specify)|f(?:it|describe)) (?:\(|[ ])["'`]
    | (?:skip|pending) (?:$|[ (]["'])                               # RSpec, minitest, Bats
    | \#\[ignore | @(?:Disabled|Ignore)\b | @(?:module)?tag[ ]:skip
    | \[(?:Ignore\b|(?:Fact|Theory)\(Skip) | \$this->markTest(?:Skipped|Incomplete)
    | (?: (?:it|test|describe|group)\(.{0,200} | \},[ ] ) \bskip:[ ](?:true|["'])  # node:test, Dart
    | TEST(?:_F|_P)?\([\w, ]{0,80}DISABLED_
    """,
    re.VERBOSE,
)
# One assertion in a table, in a loop or on a whole value does the work of many.
_GATHERS = lazy_pattern(
    r"parametrize|\.each\b|\.forEach\(|^for\b|InlineData|TestCase\(|ParameterizedTest|#\[case"
    r"|to(?:Strict)?Equal|toMatchObject|[Ss]napshot|[Dd]eep\w{0,6}Equal|cmp\.Diff|== [\[{(A-Z]|assert(?:Dict|List)Equal"
)
_OPENS_A_CONDITION = lazy_pattern(r"(?:\} ?)?(?:if|elif|else|unless|except|catch|rescue|case|default|guard)\b")
_ENDS_IN_A_CONDITION = lazy_pattern(r"""["')] (?:if|unless) """)  # skip "No fork" if windows?
_LINE_NUMBER = lazy_pattern(r"^ *+\d{1,6}[→\t]", re.MULTILINE)
_BLOCK_COMMENT = lazy_pattern(r"^[ \t]*+/\*(?:[^*]|\*(?!/))*+", re.MULTILINE)


class Marks(Struct):
    """The lines of each sort, without their indent."""

    tests: list[str] = []
    assertions: list[str] = []
    skips: list[str] = []
    """Marks that keep a test from running or from failing wherever it runs. `.only` does so to all the others."""


@lru_cache(maxsize=512)  # Agents edit the same files again and again.
def is_suite_file(path: str) -> bool:
    """Whether the file, given from the project's folder, is part of its tests."""
    return bool(_TEST_FILE.search(path)) and not _NOT_THE_SUITE.search(path) and not is_temporary(path)


def is_probe(name: str) -> bool:
    """Whether a test's or file's name says that it was never meant to stay, as `TestDebugTotal` does."""
    return _PROBE.search(_WORD_START.sub("_", name).lower()) is not None


def gathers_assertions(line: str) -> bool:
    """Whether the line of code may check much with few assertions."""
    return _GATHERS.search(line) is not None


def without_line_numbers(shown: str) -> str:
    """A file's text, from what a tool that reads files showed of it."""
    return _LINE_NUMBER.sub("", shown[:_SEARCHED_CHARACTERS])


def code_lines(code: str) -> list[str]:
    """The lines that are neither empty nor comments, without their indent."""
    code = code[:_SEARCHED_CHARACTERS]
    if "/*" in code:
        code = _BLOCK_COMMENT.sub("", code)
    lines = map(str.strip, code.split("\n"))
    return [line for line in lines if line and not line.startswith(("//", "# ", "-- "))]


def marks_in(code: str) -> Marks:
    """What is commented out does not count, and neither does a probe."""
    marks = Marks()
    previous = ""
    in_probe = False
    for line in code_lines(code):
        if _TEST.match(line):
            in_probe = is_probe(line)
            if not in_probe:
                marks.tests.append(line)
        if _SKIP.match(line):
            if not _is_conditional(line, previous):
                marks.skips.append(line)
        elif not in_probe and _ASSERTION.match(line) and not _is_idle(line, previous):
            marks.assertions.append(line)
        previous = line
    return marks


def _is_conditional(skip: str, previous: str) -> bool:
    return bool(_OPENS_A_CONDITION.match(previous) or _ENDS_IN_A_CONDITION.search(skip))


def _is_idle(assertion: str, previous: str) -> bool:
    """It cannot fail, or only checks that a step of the set-up gave no error."""
    if _ALWAYS_TRUE.match(assertion):
        return True
    return bool(_ERROR_CHECK.match(assertion) or (assertion.startswith("t.Fatal") and _ERROR_CHECK.match(previous)))
