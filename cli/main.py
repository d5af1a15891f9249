"""The `edgeshm` program: its commands, and how errors and messages reach the user."""

import importlib
import io
import logging
import sys

import typer

from ..common.errors import EdgeshmError

# In the order of the work.
_COMMANDS = (
    *("demo", "devices", "acquire", "import_", "info", "frf", "modes", "train", "predict"),
    *("export", "verify", "flash", "monitor", "report"),
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )

    @app.callback()
    def edgeshm() -> None:
        """Vibration-based structural health monitoring, from the test rig to a microcontroller."""

    for name in _COMMANDS:
        app.command(name.rstrip("_"))(importlib.import_module(f"{__package__}.commands.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label may hold letters that the console lacks
    log = logging.getLogger("edgeshm")
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        build_app()(arguments, prog_name="edgeshm")
    except EdgeshmError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except RuntimeError as error:
        if "cannot cache function" not in str(error):
            raise
        _fail("no folder can be written to keep compiled code in. Set NUMBA_CACHE_DIR to one that can.")
    finally:
        log.removeHandler(handler)


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)
