"""Running kernels that release the GIL on several cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

from ..common.compile_notice import announce_compiling

announce_compiling()

# Below this many operations, starting threads costs more than it saves.
_WORTH_THREADS = 200_000


def share_out(kernel: Callable[[int, int], object], count: int, operations: int) -> None:
    """Call `kernel(start, stop)` over parts of range(count), on as many threads as numba is allowed."""
    threads = min(numba.get_num_threads(), count) if operations > _WORTH_THREADS else 1
    if threads <= 1:
        kernel(0, count)
        return
    edges = [count * part // threads for part in range(threads + 1)]
    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(kernel, edges[1:-1], edges[2:])
        kernel(edges[0], edges[1])
        list(others)
