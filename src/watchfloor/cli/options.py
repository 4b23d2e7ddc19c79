"""The options that commands share, and those that come from the table of reads."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import click

from watchfloor.model.parameters import Parameter, describe

if TYPE_CHECKING:
    from watchfloor.reads import Read

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

as_json = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV.")


def option(flag: str, **settings: Any) -> Decorator:
    """An option that a variable can also give: WATCHFLOOR_EVENT_STORE for --event-store. The flag wins."""
    variable = "WATCHFLOOR_" + flag.removeprefix("--").upper().replace("-", "_")
    return click.option(flag, envvar=variable, **settings)


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that does what these do when they are written above each other."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def options_of(read: "Read[Any, Any]", without: Collection[str] = ()) -> Decorator:
    """An option for each of a read's parameters, except those that the command takes in another way."""
    parameters = describe(read.parameters).values()
    return stacked(*(_option_for(parameter) for parameter in parameters if parameter.name not in without))


def _option_for(parameter: Parameter) -> Decorator:
    """An option that is left out gives None. The read then applies its default, and it checks the values too."""
    name = parameter.name.replace("_", "-")
    if parameter.type is bool and parameter.default is not False:
        return click.option(f"--{name}/--no-{name}", default=None, help=parameter.description)
    if parameter.type is bool:
        return click.option(f"--{name}", is_flag=True, help=parameter.description)
    explanation = parameter.description
    if parameter.choices:
        explanation += f" One of {', '.join(parameter.choices)}."
    if parameter.default:
        explanation += f" Default: {parameter.default}."
    return click.option(f"--{name}", type=parameter.type, metavar=parameter.placeholder, help=explanation)
