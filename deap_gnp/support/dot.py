"""Graphviz's DOT language."""

from collections.abc import Container, Iterable, Mapping

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def digraph(labels: Mapping[int, str], edges: Iterable[tuple[int, int, str]], boxes: Container[int]) -> str:
    """Write a directed graph.

    Args:
        labels: The text of each node.
        edges: Each link's source, target and text.
        boxes: The nodes that are boxes. The others are ellipses.

    Returns:
        The source for Graphviz.
    """
    lines = ["digraph {"]
    for node, label in labels.items():
        shape = "box" if node in boxes else "ellipse"
        lines.append(f"  {node} [label={_quote(label)}, shape={shape}];")
    for source, target, label in edges:
        lines.append(f"  {source} -> {target} [label={_quote(label)}];")
    lines.append("}")
    return "\n".join(lines)


def _quote(text: str) -> str:
    """Keep text as text, whatever a user has named a function or a column."""
    return f'"{text.translate(_ESCAPES)}"'
