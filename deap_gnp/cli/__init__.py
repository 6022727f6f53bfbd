"""The `deap-gnp` command. Its modules import the heavy libraries only when they run, which keeps `--help` quick."""

import io
import sys

import typer

from deap_gnp.cli.compare import compare
from deap_gnp.cli.export import export
from deap_gnp.cli.forecast import forecast
from deap_gnp.cli.signal import signal
from deap_gnp.cli.trade import trade

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in trade, signal, export, compare, forecast:
    app.command()(command)


@app.callback()
def overview() -> None:
    """Evolve trading rules and forecasters, and test them honestly."""


def main() -> None:
    """Run the command. A user's mistake is one line on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not lose the result
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (ValueError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"Error: {cause}", file=sys.stderr)
        sys.exit(2)
