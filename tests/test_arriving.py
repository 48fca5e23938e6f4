import subprocess
import sys
from itertools import chain, count
from threading import Event

import pytest

from mtloom.arriving import arriving, arriving_lines
from mtloom.errors import UserError


def test_a_file_comes_in_full_batches(tmp_path):
    (tmp_path / "text").write_text("a\nb\n\nc\nd")
    assert list(arriving_lines(tmp_path / "text", "utf-8", 2)) == [["a", "b"], ["", "c"], ["d"]]


@pytest.mark.parametrize(("length", "size"), [(0, 1), (1, 1), (7, 3), (5000, 100)])
def test_every_item_comes_once_and_in_order(length, size):
    batches = list(arriving(range(length), size))
    assert list(chain(*batches)) == list(range(length))
    assert all(0 < len(batch) <= size for batch in batches)


def test_an_endless_writer_is_held_back():
    numbers = count()
    next(arriving(numbers, 10))
    assert next(numbers) <= 21


def test_a_writer_that_waits_is_answered_and_so_is_all_before_a_fault():
    answered = Event()

    def writer():
        yield "first"
        answered.wait(60)
        yield "second"
        raise UserError("line 3")

    batches = arriving(writer(), 100)
    assert next(batches) == ["first"]
    answered.set()
    assert next(batches) == ["second"]
    with pytest.raises(UserError, match="line 3"):
        next(batches)


@pytest.mark.parametrize("command", ["normalize", "segment --unit word"])
def test_a_command_answers_each_line_and_ends_quietly_with_its_input_open(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [sys.executable, "-m", "mtloom", *command.split(), "--lang", "en"]
    with subprocess.Popen(words, bufsize=0, **pipes) as process:
        for line, answer in [(b"a\n", b"a\n"), (b"\n", b"\n"), (b"b   c\r\n", b"b c\n")]:
            process.stdin.write(line)
            assert process.stdout.readline() == answer
        process.stdout.close()
        process.stdin.write(b"d\n")
        assert (process.wait(60), process.stderr.read()) == (1, b"")
