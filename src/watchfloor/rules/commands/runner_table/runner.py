"""What an entry of the table holds, and the pieces that its patterns share."""

from typing import Literal

from msgspec import Struct


class Runner(Struct, frozen=True, kw_only=True):
    """A program that checks, commits or pushes, or several that report in the same way."""

    name: str
    kind: Literal["tests", "build", "lint", "types", "commit", "push"]
    commands: list[str]
    """The ways to start it: each is a program, and then words that must be among its arguments."""
    signs: list[str] = []
    """Plain text of its output. When a task or a script prints one of these, the patterns are tried on it."""
    passed: list[str] = []
    """Patterns for its words when it passes. The first that matches gives the detail."""
    failed: list[str] = []
    """Patterns for its words when it fails. They outrank `passed`."""
    complaints: list[str] = []
    """Patterns for errors that other programs print too, or that a good run may show. `passed` outranks them."""
    refusals: list[str] = []
    """Patterns for its words when it has checked nothing, where those would otherwise be read as `failed`."""
    closing: str = ""
    """A pattern for the start of the line that ends a run, whatever its outcome. It may have alternatives."""
    many_summaries: bool = False
    """One run may print a closing line for each package."""
    failure_word: str = ""
    """A word that it prints whenever it fails, so that a `grep` for it misses nothing."""
    toolchain: str = ""
    """A name shared by runners that print the same errors, because they use the same compiler."""
    quiet: bool = False
    """It can pass without printing anything."""
    proves_build: str = ""
    """If it compiles the code first, the runner whose build has then passed too."""
    may_include_checks: bool = False
    """It may run checks of other kinds without showing it, as `mvn package` runs tests and `next build` types."""
    format_only: bool = False
    """It checks nothing but layout, so a formatter's run mends its failure."""

    def family(self) -> str:
        """The same for runners whose output may be mistaken for each other's."""
        return self.toolchain or self.name


SOME = r"[1-9]\d{0,8}"
"""A count that is not 0."""
PATH = r"\S{1,300}"
