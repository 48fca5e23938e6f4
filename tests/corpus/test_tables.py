import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.errors import UserError
from mtloom.formats.qe_table import QeTable, read_table_to_score
from mtloom.formats.table import open_table

CLEAN = [{"src": "Hi, Al", "mt": "嗨", "label": 0.25}, {"src": "null", "mt": "NA", "label": 1.0}]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "no suffix"

    def read(content, encoding="utf-8"):
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        numbered, _ = QeTable.open(path, encoding, None, {}).with_label({}).numbered_records()
        return [row for _, row in numbered]

    return read


@pytest.mark.parametrize(
    "content",
    [
        "src\tmt\tlabel\nHi, Al\t嗨\t0.25\nnull\tNA\t1",
        "\ufeffSRC\tMt\t HTER \r\nHi, Al\t嗨\t.25\r\n\t\t\r\n\r\nnull\tNA\t1e0\r\n",
        'src\tmt\tlabel\n"Hi, Al"\t嗨\t0.25\nnull\tNA\t1\n',
        '"src"\t"mt"\t"label"\n"Hi, Al"\t"嗨"\t0.25\n"null"\t"NA"\t1\n',
        'label,id,mt,src\n"0,25",1,嗨,"Hi,\nAl"\n1,2,NA,null\n',
        'src, mt, label\n"Hi, Al", 嗨, 0.25\nnull, NA, 1\n',
        'A 5" title;;\n;;\nSource;Translation;Label\nHi, Al;嗨;0,25\nnull;NA;1,000\n',
        "sep=;\nsrc;mt;label;\nHi, Al;嗨;0,25;\nsrc;mt;label;\nnull;NA;1\n",
        gzip.compress("src\tmt\tlabel\nHi, Al\t嗨\t0.25\nnull\tNA\t1\n".encode()),
    ],
)
def test_variants_give_the_clean_result(read, content):
    assert read(content) == CLEAN


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_other_encodings_are_read_only_when_named(read, encoding):
    text = "src;mt;label\nHi, Al;嗨;0.25\nnull;NA;1\n"
    assert read(text, encoding) == CLEAN
    with pytest.raises(UserError, match=r"line \d.*`encoding`"):
        read(text.encode(encoding))


def test_every_column(read):
    text = "src,mt,Post-edit,pseudo-PE,group,MT.Big One\na,b,c,d,e,f\ng,,,,,\n"
    assert read(text) == [
        {
            "src": "a",
            "mt": "b",
            "pe": "c",
            "pseudo_pe": "d",
            "group": "e",
            "others": {"Big One": "f"},
        },
        {"src": "g", "mt": "", "pseudo_pe": ""},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("a\t0.5\n", "no header"),
        ("a\t甲\t乙\t0.5\n", "line 1: the columns 1 .* all hold text"),
        ("src,mt,MT\na,b,c\n", "line 1: two columns"),
        ("src,mt,label\na,b,0.1\na,b,nan\n", "line 3: the label 'nan'"),
        ("src,mt,label\na,b,-inf\n", "line 2: the label '-inf'"),
        ("src,mt,label\na,b,1e999\n", "line 2: the label"),
        ("src,mt,label\na,b,25%\n", "line 2: the label"),
        ("src;mt;label\na;b;1,250\n", "line 2: the label 1,250 could be"),
        ("src;mt;label\na;b;0,5\na;b;1.250\n", "line 3: the label 1.250 could be"),
        ("src,mt,label\na,b,0,25\n", "line 2: 4 cells"),
        ("src\tmt\tpe\tlabel\na\tb\t0.5\n", "line 2: 3 cells"),
        ('src,mt\na,b\n"c,d\ne,f\n', "line 3: this row's quoting"),
        ("src,mt\ra,b\rc,d\r", "CR alone"),
    ],
)
def test_faults_name_their_line(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize(
    "rows",
    [
        [['"Unclosed', "甲"], ["null", "乙"], ['closed later"', "丙"]],
        [["a", '"甲'], ['b"', "乙"]],
        [['"a', '甲"'], ["b", "乙"]],
        [['"Go away."', "“走开。”"], ["No.", "不。"]],
        [['"Well," he said.', '"好"'], ['"A ""b"""', "乙"]],
        [['"Use "" for nothing', "甲"], ['as it says"', "乙"]],
    ],
)
def test_quote_marks_in_plain_tsv_stay_text(tmp_path, rows):
    path = tmp_path / "plain.tsv"
    path.write_bytes("".join("\t".join(row) + "\n" for row in rows).encode())
    assert [cells for _, cells in open_table(path, "utf-8", lambda _: False).rows()] == rows


def cells(alphabet):
    return st.text(alphabet, max_size=6).map(lambda text: f"x{text}"[::-1])


@given(st.lists(st.tuples(cells('a字",;\r\u2028\x85 '), cells('a字",; ')), max_size=6))
def test_plain_tsv_round_trip(read, rows):
    content = "".join(f"{src}\t{mt}\n" for src, mt in [("src", "mt"), *rows])
    assert read(content) == [{"src": src, "mt": mt} for src, mt in rows]


@given(
    st.lists(st.tuples(cells('a字",;\n\t '), cells('a字",;\n '), st.floats(-25, 25)), max_size=6),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_whatever_the_csv_module_writes(read, rows, separator, quoting):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, quoting=quoting)
    writer.writerows([("src", "mt", "label"), *rows])
    assert read(buffer.getvalue()) == [
        {"src": src.replace("\n", " "), "mt": mt.replace("\n", " "), "label": label}
        for src, mt, label in rows
    ]


@given(st.sampled_from("\t,;"), st.text('a1",;.\t\r\n\0 ', max_size=30))
def test_any_body_is_read_or_refused(read, separator, body):
    try:
        rows = read(separator.join(["src", "mt", "label"]) + "\n" + body)
    except UserError as error:
        assert ", line " in str(error)
    else:
        assert len(rows) <= body.count("\n") + 1


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_row_to_score_keeps_its_place(tmp_path, separator, ending):
    lines = [
        "A title",
        "id|src|mt|label",
        "1|a|甲|0",
        "|||",
        "",
        "id|src|mt|label",
        "5| ||",
        "6|b||?",
    ]
    path = tmp_path / "table"
    path.write_bytes("".join(x.replace("|", separator) + ending for x in [*lines, " "]).encode())
    assert read_table_to_score(path).records == [
        {"src": "a", "mt": "甲"},
        None,
        None,
        {"src": "src", "mt": "mt"},
        None,
        {"src": "b", "mt": ""},
        None,
    ]
