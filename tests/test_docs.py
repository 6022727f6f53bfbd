"""The manual's examples run, and print what the manual shows.

`REFRESH_DOCS=1 pytest tests/test_docs.py` rewrites the shown outputs, and the pictures that examples save.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
IMAGES = ROOT / "docs" / "images"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFRESH = bool(os.environ.get("REFRESH_DOCS"))

EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n"
    r"(?:\n(?P<varies><!-- output varies -->\n)?```text\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


def without_trailing_spaces(text):
    return "".join(line.rstrip() + "\n" for line in text.rstrip().splitlines())


def with_output(example, printed):
    code = f"```python\n{example['code']}```\n"
    return f"{code}\n{example['varies'] or ''}```text\n{printed}```\n" if printed else code


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=name_of)
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "__main__"}

    def run(example):
        exec(compile(example["code"], page.name, "exec"), namespace)
        return without_trailing_spaces(capsys.readouterr().out)

    if REFRESH:
        page.write_text(EXAMPLE.sub(lambda example: with_output(example, run(example)), read(page)), encoding="utf-8")
        for picture in [*tmp_path.glob("*.svg"), *tmp_path.glob("*.png")]:
            shutil.copy(picture, IMAGES)
        return

    for example in EXAMPLE.finditer(read(page)):
        printed = run(example)
        if example["varies"]:
            assert printed
        else:
            assert printed == (example["shown"] or ""), "if the change is meant, run again with REFRESH_DOCS=1"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", CODE_BLOCK.sub("", read(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []
