import itertools

import pytest

from edgeshm.acquisition.dataset import DataSet
from edgeshm.acquisition.importers.run import import_files


@pytest.fixture
def load(tmp_path):
    """Import into a new data set, and return its records."""
    numbers = itertools.count()

    def run(paths, **options):
        output = tmp_path / f"set{next(numbers)}"
        import_files(paths, output, **options)
        return list(DataSet(output))

    return run


@pytest.fixture
def save(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small files take the paths of large ones."""
    monkeypatch.setattr("edgeshm.acquisition.importers.text._BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr("edgeshm.acquisition.importers.run._SMALL_FILE_BYTES", 0)
    monkeypatch.setattr("edgeshm.acquisition.importers.table.BLOCK_VALUES", 700)
    monkeypatch.setattr("edgeshm.acquisition.importers.recordings._IN_MEMORY_VALUES", 1000)
