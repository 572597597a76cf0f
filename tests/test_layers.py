import ast
from pathlib import Path

import oculi

LAYERS = [
    "core",
    "io",
    "models",
    "pipeline",
    "runs",
    "datasets",
    "audit",
    "evaluation",
    "networks",
    "training",
    "reports",
    "web",
    "pacs",
    "cli",
]
TORCH = {"torch", "torchvision", "timm", "lightning"}


def imports():
    """(layer, imported module, file) for every import in the package."""
    root = Path(oculi.__file__).parent
    for layer in LAYERS:
        for file in (root / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom):
                    yield layer, node.module.split("."), file.name
                elif isinstance(node, ast.Import):
                    yield from ((layer, alias.name.split("."), file.name) for alias in node.names)


def test_imports_point_up():
    for layer, module, file in imports():
        if module[0] == "oculi" and module[1:] and module[1] in LAYERS:
            assert LAYERS.index(module[1]) <= LAYERS.index(layer), (
                f"{layer}/{file} imports {module[1]}"
            )


def test_only_networks_and_training_import_torch():
    assert {layer for layer, module, _ in imports() if module[0] in TORCH} == {
        "networks",
        "training",
    }
