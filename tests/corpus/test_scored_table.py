import csv
import io

import pytest

from mtloom.errors import UserError
from mtloom.formats.scored_table import TableWriter


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("tsv", "\t")])
def test_text_stays_text_in_a_spreadsheet(form, separator):
    file = io.StringIO()
    writer, header = TableWriter(form, file), ["score", "a", "b", "score"]
    writer.write(header, [])
    writer.write(header, [["-1.5", "=A1", "@x, y", -0.25]])
    with pytest.raises(UserError, match="`late` first comes after the header"):
        writer.write([*header, "late"], [])
    assert list(csv.reader(file.getvalue().splitlines(), delimiter=separator)) == [
        ["score", "a", "b", "score_2"],
        ["-1.5", "'=A1", "'@x, y", "-0.25"],
    ]
