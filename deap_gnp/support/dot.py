"""Graphviz's DOT language."""

from collections.abc import Container, Iterable


def digraph(labels: dict[int, str], edges: Iterable[tuple[int, int, str]], boxes: Container[int]) -> str:
    nodes = [
        f"  {n} [label={_quote(label)}, shape={'box' if n in boxes else 'ellipse'}];" for n, label in labels.items()
    ]
    arrows = [f"  {source} -> {target} [label={_quote(label)}];" for source, target, label in edges]
    return "\n".join(["digraph {", *nodes, *arrows, "}"])


def _quote(text: str) -> str:
    """Keep text as text, whatever a user has named a function or a column."""
    for special, escaped in ("\\", "\\\\"), ('"', '\\"'), ("&", "&amp;"), ("\n", "\\n"):
        text = text.replace(special, escaped)
    return f'"{text}"'
