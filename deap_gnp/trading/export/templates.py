"""The templates that lie beside this file."""

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__, ""),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(name: str, **values: object) -> str:
    """Fill in a template. Nothing is escaped, so no value may be a user's raw text."""
    return _TEMPLATES.get_template(name).render(values)
