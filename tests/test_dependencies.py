"""Every imported library is declared and confined to its package. import-linter checks the layers."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "carassist"


@cache
def find_imports():
    """Return (package, library, location) for every import, including those inside functions."""
    imports = []
    for path in sorted(PACKAGE.rglob("*.py")):
        package = path.relative_to(PACKAGE).parts[0]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                location = f"{path.relative_to(ROOT)}:{node.lineno}"
                imports += [(package, module.partition(".")[0], location) for module in modules]
    return imports


def normalize_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_sql_is_executed_only_in_storage():
    paths = [path for path in PACKAGE.rglob("*.py") if re.search(r"\.execute\w*\(", path.read_text("utf-8"))]
    assert {path.relative_to(PACKAGE).parts[0] for path in paths} == {"storage"}


@pytest.mark.parametrize(("library", "package"), [("textual", "dashboard"), ("typer", "cli"), ("torch", "training")])
def test_library_is_imported_by_one_package(library, package):
    assert {importer for importer, imported, _ in find_imports() if imported == library} == {package}


def test_libraries_are_declared_in_the_extra_that_needs_them():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    runtime_requirements = set(map(normalize_name, project["dependencies"] + extras["piper"]))
    training_requirements = runtime_requirements | set(map(normalize_name, extras["train"]))
    distributions = packages_distributions()
    undeclared = []
    for package, library, location in find_imports():
        if library not in {"carassist", *sys.stdlib_module_names}:
            declared = training_requirements if package == "training" else runtime_requirements
            if not declared & set(map(normalize_name, distributions.get(library, [library]))):
                undeclared.append(f"{location} imports {library}")
    assert undeclared == []
