"""Which module holds each command, so that a command starts without importing the others."""

from importlib import import_module

import click

_COMMANDS_IN_MODULE = {
    "commands.cards": ("cards", "audit"),
    "commands.changes": ("changes",),
    "commands.cost": ("cost",),
    "commands.digest": ("digest",),
    "commands.flags": ("flags",),
    "commands.jump": ("jump",),
    "commands.lists": ("sessions", "evidence", "debt", "search", "usage"),
    "commands.mcp": ("mcp",),
    "commands.notify": ("notify",),
    "commands.overview": ("status", "snapshot", "log"),
    "commands.seen": ("seen",),
    "commands.serve": ("serve", "demo"),
    "commands.service": ("service",),
    "commands.session": ("timeline", "claims", "export"),
    "commands.upkeep": ("index", "archive", "push"),
    "commands.who": ("who",),
    "hook_settings": ("hook",),
    "statusline_settings": ("statusline",),
}
MODULE_OF_COMMAND = {name: module for module, names in _COMMANDS_IN_MODULE.items() for name in names}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(MODULE_OF_COMMAND)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in MODULE_OF_COMMAND:
            self._load(cmd_name)
        else:
            self.all_commands()  # For a misspelt name, click suggests one of those that it has.
        return self.commands.get(cmd_name)

    def all_commands(self) -> dict[str, click.Command]:
        for name in MODULE_OF_COMMAND:
            self._load(name)
        return dict(self.commands)

    def _load(self, name: str) -> None:
        module = import_module(f"watchfloor.cli.{MODULE_OF_COMMAND[name]}")
        self.add_command(getattr(module, name))
