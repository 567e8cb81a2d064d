"""The keys of the store. Each covers the data, the parameters and the code that decide a result."""

import ast
from collections.abc import Iterable
from functools import cache

from benchmark.methods.blueprint import Blueprint
from benchmark.methods.imports import our_files
from benchmark.methods.traits import DESCRIPTIONS
from benchmark.protocols.protocol import Protocol
from benchmark.specs import digest
from benchmark.studies.cells import Cell


def fit_key(cell: Cell) -> str:
    blueprint = cell.blueprint
    shown = cell.protocol.identity(cell.dataset)
    return digest(shown, blueprint.name, cell.parameters, fitting_code(blueprint, cell.protocol))


def score_key(cell: Cell, fit: str) -> str:
    code = our_code(type(cell.protocol).__module__)
    return digest(fit, cell.dataset.digest, cell.dataset.class_names, code)


def fitting_code(blueprint: Blueprint, protocol: Protocol) -> str:
    """Of the method, and of the harness that builds, seeds and feeds it. Protocols that share `fit` share it."""
    return digest(method_code(blueprint), our_code(protocol.fit.__module__))


def method_code(blueprint: Blueprint) -> str:
    if isinstance(blueprint.home, str):
        return our_code(blueprint.home.partition(":")[0])
    own = fingerprint(source for _, source in blueprint.home.files)
    # A user's code may ask one of our methods for a named recipe.
    ours = our_files(blueprint.home.built_on)
    recipes = sorted({recipe.read_text("utf-8") for file in ours for recipe in file.parent.glob("recipes.toml")})
    return digest(own, our_code(*blueprint.home.built_on), recipes)


@cache
def our_code(*modules: str) -> str:
    """Of these modules, and all of this project that they import."""
    return fingerprint(file.read_bytes() for file in our_files(modules))


def fingerprint(sources: Iterable[bytes]) -> str:
    """A hash of the code. Comments, docstrings, layout and a class's descriptions of itself do not count."""
    return digest(sorted(map(_bare, sources)))


@cache
def _bare(source: bytes) -> str:
    try:
        tree = ast.parse(source)
        ignored = DESCRIPTIONS - _read_by_functions(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
                node.body = node.body[1:]
            if isinstance(node, ast.ClassDef):
                node.body = [statement for statement in node.body if _assigned(statement) not in ignored]
        return ast.unparse(tree)
    except SyntaxError, ValueError, RecursionError:  # not Python, or generated and too deep to walk
        return repr(source)


def _read_by_functions(tree: ast.Module) -> set[str]:
    """A fit that looks into its own search space does depend on it."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name != "space"]
    read = {node.attr for function in functions for node in ast.walk(function) if isinstance(node, ast.Attribute)}
    return read & {"search_space"}


def _assigned(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None
