import pytest

from mtloom.text.numbers import changed_numbers


@pytest.mark.parametrize(
    ("source", "translation", "changed"),
    [
        ("No digits", "7 of them", 0),
        ("Room 98765", "98765号房间", 0),
        ("Room 98765", "9876号房间", 1),
        ("Room 98765", "房间", 1),
        ("2 by 2", "2", 1),
        ("12", "1 2", 1),
        ("1,250,000.5", "1.250.000,5", 0),
        ("1 250 000", "1250000", 0),
        ("1,250", "1,205", 1),
        ("pages 5 100", "第5页和第100页", 0),
        ("05/03/2021", "2021年3月5日", 0),
        ("٤٢ and ４", "4 and 42", 0),
        ("0", "none", 1),
    ],
)
def test_a_number_may_move_and_be_written_another_way(source, translation, changed):
    assert changed_numbers([source], [translation]) == changed


def test_lines_are_counted_and_not_numbers():
    assert changed_numbers(["1 2 3", "4", "5"], ["", "4", "6"]) == 2
