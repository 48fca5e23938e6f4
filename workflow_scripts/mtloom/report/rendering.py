"""A report as HTML, and its tables as Markdown and LaTeX. Each format escapes all text."""

import re
from collections.abc import Callable, Iterator, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from mtloom.report.document import Chapter, Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After the end of a row, these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    # The usual font encoding has no straight quote mark, and babel makes it a command.
    | {character: rf"\texttt{{\char{ord(character)}}}" for character in '"^~'}
    | {
        "\\": r"\textbackslash{}",
        "`": r"\`{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
    }
)
_LATEX_COLUMNS = {"l": "l", "r": "r", "n": "l", "p": r"p{0.7\linewidth}"}
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def html(chapters: Sequence[Chapter], subtitle: str, notice: str) -> str:
    environment = Environment(
        loader=PackageLoader("mtloom.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html")
    return page.render(chapters=chapters, subtitle=subtitle, notice=notice)


def markdown(tables: Sequence[Table], subtitle: str) -> Iterator[str]:
    yield from ("# mtloom report", "", escape_markdown(subtitle))
    for table in tables:
        header, *rows = _grid(table, escape_markdown, "**{}**")
        rule = ["--:" if side == "r" else ":--" for side in table.alignment]
        yield from ("", f"## {escape_markdown(table.caption)}", "")
        for warning in table.warnings:
            yield from (f"> {escape_markdown(warning)}", "")
        yield from (f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
        if note := escape_markdown(f"{table.note} {table.published}"):
            yield from ("", note)


def latex(tables: Sequence[Table]) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs,graphicx}."
    for table in map(Table.without_published, tables):
        grid = _grid(table, escape_latex, r"\textbf{{{}}}")
        header, *rows = (" & ".join(cells) + r" \\" for cells in grid)
        caption = [escape_latex(f"{table.caption}."), escape_latex(table.note)]
        caption[1:1] = (rf"\emph{{{escape_latex(warning)}}}" for warning in table.warnings)
        yield from ("", r"\begin{table*}[tp]", r"\centering", _SHRINK_TO_FIT)
        yield rf"\begin{{tabular}}{{{''.join(map(_LATEX_COLUMNS.__getitem__, table.alignment))}}}"
        yield from (r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}")
        yield rf"\caption{{{' '.join(filter(None, caption))}}}"
        yield from (rf"\label{{{_label(table.label)}}}", r"\end{table*}")


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]", r"\\\g<0>", _one_line(text))


def escape_latex(text: str) -> str:
    escaped = re.sub(r"([-',])(?=\1)", r"\1{}", _one_line(text).translate(_LATEX))  # no ligatures
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", escaped)  # a minus sign, not a hyphen


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _label(parts: Sequence[str]) -> str:
    """Characters that a label cannot hold go by their numbers, so that labels stay distinct."""
    safe = (re.sub(r"[^A-Za-z0-9._-]", lambda x: f"+{ord(x[0]):x}+", part) for part in parts)
    return ":".join(["tab", *safe])


def _grid(table: Table, escape: Callable[[str], str], bold: str) -> Iterator[list[str]]:
    yield list(map(escape, table.header))
    for row in table.cells:
        texts = ((bold if cell.strong else "{}").format(escape(cell.text)) for cell in row)
        yield [f"{text} {escape(x.detail)}".strip() for text, x in zip(texts, row, strict=True)]
