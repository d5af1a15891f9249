"""Imports run one way: a folder uses only those before it."""

import ast
from pathlib import Path

import pytest

LAYERS = ["common", "dsp", "acquisition", "models", "firmware_export", "report", "cli"]
ROOT = Path(__file__).parents[1]


def imported_layers(file):
    package = ["edgeshm", *file.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            module = node.module.split(".") if node.module else []
            names = [[*base, *module, alias.name] for alias in node.names]
        else:
            continue
        yield from (name[1] for name in names if name[0] == "edgeshm" and len(name) > 1)


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_a_layer_imports_only_those_before_it(layer):
    used = {
        (name, file)
        for file in (ROOT / layer).rglob("*.py*")
        if file.suffix in (".py", ".pyi")
        for name in imported_layers(file)
    }
    assert "common" in {name for name, _ in used}
    assert [(name, file) for name, file in used if LAYERS.index(name) > LAYERS.index(layer)] == []


def test_common_imports_no_other_layer():
    assert {name for file in (ROOT / "common").glob("*.py") for name in imported_layers(file)} == {"common"}
