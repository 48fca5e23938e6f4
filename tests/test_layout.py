"""The shape of the code: imports point one way, and rows are known only to recipes."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import yaml

from experiment import PROJECT

PACKAGE = PROJECT / "workflow_scripts/mtloom"


def nodes():
    for path in sorted(PACKAGE.rglob("*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield from ((part, node) for node in ast.walk(ast.parse(path.read_bytes())))


def imports():
    found = defaultdict(set)
    for part, node in nodes():
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mtloom."):
            found[part] |= {node.module.split(".")[1]} - {part}
    return found


def test_no_packages_import_each_other():
    order = list(TopologicalSorter(imports()).static_order())  # raises on a cycle
    assert order.index("layers") < order.index("nmt") < order.index("engines") < order.index("qe")


def test_the_library_knows_nothing_of_steps_or_recipes():
    users = {part for part, others in imports().items() if others & {"steps", "recipes"}}
    assert users == {"cli", "planning", "report", "workflow"}


def test_no_code_compares_anything_with_a_rows_name():
    recipes = [yaml.safe_load(path.read_bytes()) for path in PROJECT.glob("recipes/*.yaml")]
    rows = {
        row for x in recipes for task in ("nmt", "qe") for row in x.get(task, {}).get("rows", ())
    }
    # These are also kinds of predictor, and keys of a recipe.
    rows -= {"xlmr", "encdec", "ensemble", "reverse"}
    compared = {
        value.value
        for _, node in nodes()
        if isinstance(node, ast.Compare | ast.Match)
        for value in ast.walk(node)
        if isinstance(value, ast.Constant)
    }
    assert len(rows) > 12 and not rows & compared
