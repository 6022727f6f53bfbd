"""Fills the reference pages while mkdocs builds the site, so that no public name can be left out."""

import importlib
import pkgutil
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
    subpackages = {module.name for module in pkgutil.iter_modules(package.__path__) if module.ispkg}
    names = sorted(set(package.__all__) - subpackages, key=str.lower)  # subpackages have pages of their own
    return "\n\n".join(f"::: {package_name}.{name}" for name in names)
