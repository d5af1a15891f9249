"""The errors a user can do something about."""

import importlib
from types import ModuleType


class EdgeshmError(Exception):
    """Its message names the file or device, the cause and the way out. The command line prints only that."""


class InputError(EdgeshmError, ValueError):
    """A file, an array or an option that cannot be used as given."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EdgeshmError(
            f'{module} is not installed. In the edgeshm checkout, run: pip install ".[{extra}]"'
        ) from error
