"""The command line. Commands import the engine only when they run, so that `--help` is instant."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import udn_sim
from udn_sim.cli.bandit import bandit, paper
from udn_sim.cli.check import check
from udn_sim.cli.check_policy import check_policy
from udn_sim.cli.compare import compare
from udn_sim.cli.listing import list_shipped
from udn_sim.cli.new import new
from udn_sim.cli.plot import plot
from udn_sim.cli.radio_map import radio_map
from udn_sim.cli.run import run
from udn_sim.cli.schema import schema
from udn_sim.cli.verify import verify
from udn_sim.collector import calm_collector
from udn_sim.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run)
app.command("plot")(plot)
app.command("compare")(compare)
app.command("check")(check)
app.command("check-policy")(check_policy)
app.command("new")(new)
app.command("bandit")(bandit)
app.command("paper")(paper)
app.command("verify")(verify)
app.command("radio-map")(radio_map)
app.command("list")(list_shipped)
app.command("schema")(schema)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"udn-sim {udn_sim.__version__}")
        raise typer.Exit


@app.callback()
def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A handover simulator for ultra-dense cellular networks. Start with: udn-sim run downtown"""


def program() -> None:
    """`main` for a process of its own, which need not search its objects for cycles when it ends."""
    with calm_collector():
        try:
            main()
        finally:
            gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every encoding has a γ.
    if "" not in sys.path:
        sys.path.append("")  # For `module:Class`. Last, so that a stray random.py hides no library.
    try:
        app(arguments, prog_name="udn-sim")
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        _fail(f"{error.filename}: {cause}" if error.filename else cause)
    except MemoryError:
        _fail("out of memory; `udn-sim check` estimates what a scenario needs")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # What typer makes of Ctrl-C.
            print("Interrupted.", file=sys.stderr)
        raise


def _fail(message: str) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(BAD_INPUT)
