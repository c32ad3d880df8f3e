"""The arguments of `diff`."""

from whichauc.cli.options import Command

COMMANDS: tuple[Command, ...] = ()
