"""pytest fixtures. List "edgeshm.firmware_export.node.fixtures" in `pytest_plugins`.

The same test runs in CI, on every built-in board in QEMU, and on a bench once the environment names one:
EDGESHM_BOARD, with EDGESHM_PORT and EDGESHM_GDB or EDGESHM_PROBE as for `edgeshm flash`.

PYTEST_DONT_REWRITE, so that one suite may both import this module and list it as a plugin.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial

import pytest

from .board import Board, board_names, find_board
from .flashing import Flashed, flash
from .qemu import QemuBoard, qemu_board

_BENCH = os.environ.get("EDGESHM_BOARD")


@pytest.fixture(params=[_BENCH] if _BENCH else board_names())
def board(request: pytest.FixtureRequest) -> Board:
    """Override this to test on one board only."""
    return find_board(request.param)


@pytest.fixture
def qemu_node(board: Board) -> Iterator[QemuBoard]:
    """The board in QEMU, not yet flashed."""
    with qemu_board(board) as emulated:
        yield emulated


@pytest.fixture
def flash_node(request: pytest.FixtureRequest, board: Board) -> Callable[..., Flashed]:
    """`flash`, with the board and the way to it filled in."""
    if _BENCH:
        port, gdb, probe = (os.environ.get(f"EDGESHM_{name}") for name in ("PORT", "GDB", "PROBE"))
        return partial(flash, board=board, port=port, gdb=gdb, probe=probe)
    emulated: QemuBoard = request.getfixturevalue("qemu_node")
    return partial(flash, board=board, port=emulated.port, gdb=emulated.gdb)
