"""Fills the reference pages while mkdocs builds the site, so that no public name can be left out."""

import importlib
import inspect
import re

import griffe

MARK = re.compile(r"<!-- public names of ([\w.]+) -->")


class ExamplesAsCode(griffe.Extension):
    """Google's style allows "Example:" and "Examples:", but griffe shows only the second as code."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        """Rename the section in a docstring that has just been read."""
        if obj.docstring:
            obj.docstring.value = obj.docstring.value.replace("\nExample:\n", "\nExamples:\n")


def on_page_markdown(markdown: str, **_: object) -> str:
    """Replace each mark by an entry for every public name of the package that it names."""
    return MARK.sub(lambda mark: _entries(mark[1]), markdown)


def _entries(package_name: str) -> str:
    package = importlib.import_module(package_name)
    names = sorted(package.__all__, key=str.lower)
    return "\n\n".join(f"::: {package_name}.{name}" for name in names if not _has_own_page(getattr(package, name)))


def _has_own_page(member: object) -> bool:
    return inspect.ismodule(member) and hasattr(member, "__path__")  # a subpackage
