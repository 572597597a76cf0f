"""The rules of docs/architecture.md, read off the source."""

import ast
import graphlib
from pathlib import Path

import oculi

ROOT = Path(oculi.__file__).parent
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


def module_name(file):
    return ".".join(file.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


FILES = {module_name(file): file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")}


def imported_by(file):
    """Every module that a file imports, inside its functions too."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {name: set(imported_by(file)) for name, file in FILES.items()}


def layer_of(module):
    return module.split(".")[1]


def test_every_package_is_a_layer():
    packages = {file.parent.name for file in ROOT.glob("*/__init__.py")}
    assert packages - {"example"} == set(LAYERS)


def test_imports_point_up():
    for module, imported in IMPORTS.items():
        for other in imported & FILES.keys():
            assert LAYERS.index(layer_of(other)) <= LAYERS.index(layer_of(module)), (module, other)


def test_no_imports_go_in_a_circle():
    own = {module: imported & FILES.keys() for module, imported in IMPORTS.items()}
    assert len(list(graphlib.TopologicalSorter(own).static_order())) == len(FILES)


def test_only_networks_and_training_import_torch():
    users = {
        layer_of(module)
        for module, imported in IMPORTS.items()
        if any(name.split(".")[0] in TORCH for name in imported)
    }
    assert users == {"networks", "training"}
