"""The arguments of `identify` and `sql`."""

from whichauc.cli.options import Command

COMMANDS: tuple[Command, ...] = ()
