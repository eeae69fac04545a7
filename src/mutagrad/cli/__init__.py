"""The `mutagrad` command."""

import argparse
import os
from collections.abc import Callable, Sequence

from .. import __version__
from .check import check
from .explain import explain
from .run import add_options, run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mutagrad", description="Run PyTorch programs on mutagrad.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"mutagrad {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(action: Callable[[argparse.Namespace], int]) -> argparse.ArgumentParser:
        name, summary = action.__name__, (action.__doc__ or "").partition("\n")[0]
        usage = f"mutagrad {name} [OPTIONS] (SCRIPT | -m MODULE) [ARGS ...]"
        sub = commands.add_parser(name, help=summary, description=summary, usage=usage, allow_abbrev=False)
        sub.add_argument("-m", dest="module", action="store_true", help="run a module, as `python -m` does")
        sub.add_argument(
            "program", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS ...]", help="all that follows it is its own"
        )
        sub.set_defaults(action=action, error=sub.error)
        return sub

    add_options(command(run))
    command(explain).add_argument("--keep-going", action="store_true", help="run the rest of the program too")
    command(check)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Carry out a command line, and return the exit status."""
    options = _parser().parse_args(arguments)
    if options.program[:1] == ["--"]:
        del options.program[0]
    if not options.program:
        options.error(f"name the {'module' if options.module else 'script'} to run")
    from_input = options.program[0] == "-" and options.action is run
    if not (options.module or from_input or os.path.exists(options.program[0])):
        options.error(f"there is no file {options.program[0]!r}")
    return options.action(options)
