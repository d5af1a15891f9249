"""What each format version wrote still opens and means the same. These files are never regenerated."""

import json
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name
)
def test_stored_files_give_their_verdicts(cli, folder):
    records = cli("predict", folder / "model", folder / "data", "--json").json["records"]
    for record, expected in zip(records, json.loads((folder / "verdicts.json").read_text()), strict=True):
        for name, value in expected.items():
            assert record[name] == (
                pytest.approx(value, rel=1e-3) if name in ("novelty", "confidence") else value
            )
