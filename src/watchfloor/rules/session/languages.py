"""Which files are code, and which of them a check reads."""

from typing import NamedTuple


class Language(NamedTuple):
    """The files that one family of tools reads, and those tools."""

    extensions: str
    comment: str
    """What starts a comment that runs to the end of its line."""
    tools: str = ""
    """Runners, by their names in the runner table, and the programs that run this language's tasks."""


LANGUAGES = {
    "python": Language(
        "py pyi pyx",
        "#",
        "pytest, unittest, ruff, flake8, mypy, pyright, python build, tox, nox, hatch, poe",
    ),
    "javascript": Language(
        "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        "//",
        "vitest, jest, mocha, ava, jasmine, bun test, node test, deno test, tsc, svelte-check, eslint, biome, bundler, "
        "npm, pnpm, yarn, bun, turbo, nx, deno",
    ),
    "go": Language("go", "//", "go test, go build, go vet, golangci-lint"),
    "rust": Language("rs", "//", "cargo test, cargo build, clippy, rustfmt"),
    "jvm": Language(
        "java kt kts scala groovy",
        "//",
        "maven test, gradle test, jvm build, jvm lint, mvn, gradle, gradlew, sbt",
    ),
    "dotnet": Language("cs fs", "//", "dotnet test, dotnet build"),
    "ruby": Language("rb rake", "#", "rspec, minitest, rubocop, rake"),
    "php": Language("php", "//", "phpunit, phpstan, phpcs, composer"),
    "c": Language(
        "c h cc cpp cxx hpp hh m mm swift zig",
        "//",
        "ctest, googletest, cc, clang-tidy, xctest, swiftlint, zig test, swift, xcodebuild",
    ),
    "dart": Language("dart", "//", "dart test, dart analyze, dart, flutter"),
    "elixir": Language("ex exs", "#", "exunit, mix compile, credo, mix"),
    "shell": Language("sh bash zsh bats ps1", "#", "shellcheck, pester"),
    "styles": Language("css scss", ""),
    "sql": Language("sql", "--"),
    "schemas": Language("proto", "//"),
    "templates": Language("tmpl templ", ""),
    "lua": Language("lua", "--", "busted"),
    "haskell": Language("hs", "--", "cabal test"),
    "r": Language("r", "#", "testthat"),
    "solidity": Language("sol", "//", "forge test"),
    "other scripts": Language("jl pl pm nim", "#"),
    "other": Language("clj vb erl ml", ""),
}
_BUILT_IN_OR_LOADED = ("sql", "schemas", "templates", "c")
"""A program in any language may load these, as it does its migrations, or link them, as it does a C extension."""

_BY_EXTENSION = {extension: name for name, language in LANGUAGES.items() for extension in language.extensions.split()}
_BY_TOOL = {tool: name for name, language in LANGUAGES.items() for tool in language.tools.split(", ") if tool}


def language_of(path: str) -> str | None:
    """The name of the file's language, or None if the file is not code."""
    _, _, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension.lower())


def is_read_by(path: str, kind: str, runner: str, task_program: str) -> bool:
    """Whether a change to the file can alter a check's result. `tsc` never reads `deploy.sh`.

    `runner` is empty where only the program that ran a task is known. Unless one of the two is tied to a language, as
    `make` is not, the check may read anything.
    """
    known = {_BY_TOOL.get(runner), _BY_TOOL.get(task_program)} - {None}
    language = language_of(path)
    if not known or language in known:
        return True
    if kind == "build" and language == "styles":
        return "javascript" in known
    return kind in ("tests", "build") and language in _BUILT_IN_OR_LOADED
