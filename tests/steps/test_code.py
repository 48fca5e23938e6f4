"""Which edits count as a change of a step's code."""

import inspect
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

import mtloom
from mtloom.settings.base import Section
from mtloom.steps import code
from mtloom.steps.code import BOOKKEEPING, HOOKS, Code
from toy import KINDS, run_training, sizes, training_call

SOURCES = {
    "__init__.py": "",
    "part/__init__.py": "",
    "part/step.py": '''
import math
from mtloom import shapes
from mtloom.progress import log, progress
from .helpers import scale as scaled

def run(size: int) -> float:
    """Does the work."""
    from ..late import OFFSET
    if size < 0:
        problem = "negative" if size else f"{size} small"
        message = f"It is {problem}."
        raise ValueError(message + " Mend it.")
    log.info("Working on %d.", size)
    label = "kept"
    for _ in progress(range(size), "working", "items"):
        size += math.floor(getattr(shapes.Square(size), "side")())
    return scaled(shapes.Square(size).area()) + OFFSET + len(label)

def other():
    return 1
''',
    "part/helpers.py": """
FACTOR = 2
LIMIT = 9
TABLE = {}
TABLE["key"] = 3

def register(function):
    TABLE[function.__name__] = function

@register
def registered():
    return 4

def scale(x):
    return FACTOR * x + len(TABLE)

def unused():
    return LIMIT
""",
    "late.py": "OFFSET = 5\n",
    "shapes.py": """
class Square:
    def __init__(self, size):
        self.size = size + 0
    def area(self):
        return self.size ** 2
    def side(self):
        return self.size * 1
    def forward(self):
        return 6
    def perimeter(self):
        return 4 * self.size

class Circle:
    def area(self):
        return 3.14
""",
    "progress.py": "log = progress = None\n",
}


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(code, "PACKAGE", tmp_path / "mtloom")

    def forget():
        code._source.cache_clear()
        code._definitions.cache_clear()

    def digest(old="", new=""):
        assert any(old in source for source in SOURCES.values())
        for name, source in SOURCES.items():
            (path := tmp_path / "mtloom" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source.replace(old, new) if old else source)
        forget()
        return Code("part.step:run").digest

    monkeypatch.setattr(code, "_parser_digest", list)
    (tmp_path / "work/state").mkdir(parents=True)
    yield digest
    forget()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Does the work.", "Works."),
        ("size: int) -> float", "size: float) -> int"),
        ("def run(size: int)", "def run[Size: int](size: Size)"),
        ("Mend it.", "Correct it."),
        ('"negative"', '"below zero"'),
        ("It is {problem}.", "The size is {problem}: {size}."),
        ('log.info("Working on %d.", size)', 'log.warning("Begun."); log.info("Really.")'),
        ('"working", "items"', '"Counting", "things"'),
        ("return 1\n", "return 2\n"),
        ("LIMIT = 9", "LIMIT = 8"),
        ("4 * self.size", "2 * (self.size + self.size)"),
        ("3.14", "3.1416"),
        ("def other():", "def added():\n    pass\ndef other():"),
        ("import math\n", "import math, os  # a comment\n"),
    ],
)
def test_an_edit_that_can_change_no_result_does_not_count(digest, old, new):
    assert digest(old, new) == digest()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("size < 0", "size < 1"),
        ("ValueError", "KeyError"),
        ('"kept"', '"kept too"'),
        ("range(size)", "range(size + 1)"),
        ("FACTOR * x", "FACTOR + x"),  # imported relatively, under another name
        ("FACTOR = 2", "FACTOR = 3"),
        ("OFFSET = 5", "OFFSET = 6"),  # imported inside a function
        ('["key"] = 3', '["key"] = 4'),
        ("return 4\n", "return 5\n"),
        ("import math\n", "import numpy as math\n"),
        ("scale as scaled", "unused as scaled"),
        ("size + 0", "size + 1"),
        ("** 2", "** 3"),
        ("size * 1", "size * 2"),
        ("return 6", "return 7"),
        ("class Square:", "class Square(Circle):"),
        ("class Circle:", "Square.area = len\nclass Circle:"),
        ("class Circle:", "_ = print()\nclass Circle:"),
    ],
)
def test_any_other_edit_counts(digest, old, new):
    assert digest(old, new) != digest()


def is_ours(module):
    return module.startswith("mtloom.") and module.split(".")[1] not in BOOKKEEPING


@pytest.mark.parametrize("kind", KINDS)
def test_every_function_that_a_training_runs_counts(tmp_path, kind):
    call, ran = training_call(tmp_path, sizes(kind, dropout=0.1), updates=5), set()

    def note(frame, event, _):
        if event == "call" and is_ours(module := frame.f_globals.get("__name__", "")):
            ran.add((module, frame.f_code.co_qualname.partition(".<")[0]))

    sys.setprofile(note)
    try:
        run_training(tmp_path, call)
    finally:
        sys.setprofile(None)
    ran = {(module, name) for module, name in ran if not name.startswith(("<", "__create_fn__"))}
    assert len(ran) > 60 and not ran - Code("nmt.train:train").reached.keys()


@pytest.mark.parametrize("step", ["nmt.train:train", "qe.runs:train_qe"])
def test_training_depends_on_no_code_for_text(step):
    modules = {module for (module, _), found in Code(step).reached.items() if found.digest}
    text = {module.split(".")[2] for module in modules if module.startswith("mtloom.text.")}
    assert text <= {"piece_table", "vocabulary", "bpe", "encoded"}
    assert not {module for module in modules if module.startswith("mtloom.lines.")}


def classes():
    for module in pkgutil.walk_packages([str(Path(mtloom.__file__).parent)], "mtloom."):
        found = inspect.getmembers(import_module(module.name), inspect.isclass)
        yield from (each for _, each in found if each.__module__ == module.name)


def methods(owner):
    return {name for name in vars(owner) if inspect.isroutine(getattr(owner, name, None))}


def test_every_method_that_a_library_calls_is_known():
    overriding = {
        name
        for each in classes()
        if is_ours(each.__module__) and ".cli." not in each.__module__
        for base in each.__mro__[1:]
        if not base.__module__.startswith("mtloom.")
        for name in methods(each) & methods(base)
        if not name.startswith("__")
    }
    assert {"forward", "backward"} <= overriding <= HOOKS


def test_settings_hold_no_code_that_a_step_could_call():
    for each in classes():
        if issubclass(each, Section) and each.__module__.startswith("mtloom.settings"):
            own = {name for name, x in vars(each).items() if isinstance(x, property)}
            own |= methods(each) - methods(Section)
            assert not {name for name in own if not name.startswith("_")}, each
