"""Programs that change only the layout of files."""

from watchfloor.rules.commands.arguments import after_options

_FORMATTERS = frozenset(
    "gofmt goimports gofumpt prettier black isort rustfmt clang-format shfmt swiftformat swift-format stylua "
    "php-cs-fixer pint autopep8 yapf scalafmt ktfmt csharpier nixfmt ormolu fourmolu".split()
)
_FORMATTING_SUBCOMMANDS = {
    "fmt": "cargo go deno zig terraform tofu golangci-lint dprint taplo forge dune hatch".split(),
    "format": "ruff biome mix dart flutter dotnet swift gleam buf".split(),
}
_GO_FORMATTERS = ("gofmt", "goimports", "gofumpt")


def is_formatter(name: str, arguments: list[str]) -> bool:
    """Whether the command starts one. With an option such as `--check` it may be a runner all the same."""
    if name in _FORMATTERS:
        return True
    words = after_options(arguments)
    return bool(words) and name in _FORMATTING_SUBCOMMANDS.get(words[0], ())


def only_lists_files(name: str, arguments: list[str]) -> bool:
    """`gofmt -l .` changes nothing. Nor is it a check, since it exits 0 whatever it finds."""
    return name in _GO_FORMATTERS and "-w" not in arguments
