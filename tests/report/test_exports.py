"""The Markdown and LaTeX files, as a Markdown parser and pdflatex read them."""

import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

PAPER = r"""\documentclass[%s]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\input{latex.txt}
\end{document}
"""


def test_users_text_stays_text_in_markdown(full_report):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(full_report.markdown)
    inline = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in inline} == {"text", "strong_open", "strong_close"}
    assert {full_report.markup, full_report.tex} <= {part.content for part in inline}
    tables = sum(token.type == "table_open" for token in tokens)
    assert tables == full_report.markdown.count("\n## ") == full_report.latex.count(r"\label")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_a_paper_can_input_the_latex(full_report, tmp_path, columns):
    (tmp_path / "latex.txt").write_text(full_report.latex)
    (tmp_path / "paper.tex").write_text(PAPER % columns)
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "paper.log").read_text(errors="replace")
    labels = re.findall(r"\\newlabel\{(.*?)\}", (tmp_path / "paper.aux").read_text())
    assert len(set(labels)) == full_report.latex.count(r"\begin{table*}")
    assert {"tab:qe:en-zh:test", "tab:nmt:ug-zh:rows", "tab:words:en-zh"} <= set(labels)
