"""Working through a data set a part at a time, here or on a Dask cluster."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..acquisition.dataset import BATCH_BYTES, DataSet
from ..common.errors import EdgeshmError, import_extra

Result = TypeVar("Result")

_CONNECT_SECONDS = 10


def map_parts(work: Callable[[DataSet], Result], data: DataSet, scheduler: str | None) -> Iterator[Result]:
    """`work` on consecutive parts, in order. The parts are the same with a cluster as without."""
    if scheduler is None:
        yield from map(work, _parts(data))
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EdgeshmError(
            f"{scheduler}: no Dask scheduler answers there. Start one with `dask scheduler`."
        ) from error
    with client:
        if not client.nthreads():
            raise EdgeshmError(f"{scheduler}: the scheduler has no workers. Start some with `dask worker`.")
        # Workers read the files themselves, so they need the same path to them.
        futures = client.map(work, list(_parts(_with_full_paths(data))), pure=False)[::-1]
        while futures:
            yield futures.pop().result()


def _with_full_paths(data: DataSet) -> DataSet:
    folder, moved = data.path.resolve(), data.select(())
    moved.entries = [replace(entry, file=folder / entry.file.name) for entry in data.entries]
    return moved


def _parts(data: DataSet) -> Iterator[DataSet]:
    start, size = 0, 0
    for index, entry in enumerate(data.entries, 1):
        size += 8 * entry.length * len(entry.layout.channels)
        if size >= 2 * BATCH_BYTES or index == len(data):
            yield data.select(range(start, index))
            start, size = index, 0
