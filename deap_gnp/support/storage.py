"""Saved files: versioned JSON, written whole or not at all. Loading one never runs code."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

T = TypeVar("T")
File = str | os.PathLike[str]

Json = dict[str, Any]  # a saved object, whose values are of JSON's types
Content: TypeAlias = Any  # what a document holds: any of JSON's types

MAX_BYTES = 200_000_000


def _trader_from_version_1(saved: Json) -> Json:
    """Version 1 knows neither its instruments nor where its walks stood, so it begins every test afresh."""
    return saved | {
        "setup": saved["setup"] | {"instruments": [], "bars_needed": {}, "bets": False},
        "states": [],
        "reweights": False,
    }


def _forecaster_from_version_1(saved: Json) -> Json:
    """Version 1 has no effects and no rolling-origin test, so its model forecasts alone."""
    return saved | {"history": None, "known": [], "planned": [], "periods": None}


# For each kind of file, the steps from version 1 to 2, from 2 to 3, and so on.
_MIGRATIONS: dict[str, list[Callable[[Json], Json]]] = {
    "forecaster": [_forecaster_from_version_1],
    "trader": [_trader_from_version_1],
}


def version(kind: str) -> int:
    """Return the format version in which this kind of file is written."""
    return 1 + len(_MIGRATIONS.get(kind, []))


def write(path: File, text: str) -> None:
    """Replace the file in one step, so that a crash leaves either the old one or the new."""
    path = Path(path)
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def dumps(kind: str, content: object) -> str:
    """Return a document of this kind, with its format version and a checksum of its content."""
    plain = json.loads(json.dumps(content, default=_plain, allow_nan=False))  # the checksum is of what will be read
    return json.dumps({"format": f"deap_gnp.{kind}", "version": version(kind), "sha256": digest(plain), kind: plain})


def loads(kind: str, text: str | bytes, build: Callable[[Content], T], source: str = "the text") -> T:
    """Return what `build` makes of a document's content."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"{source} is damaged, or is not a saved {kind}: it is not valid JSON") from None
    if not isinstance(document, dict) or document.get("format") != f"deap_gnp.{kind}":
        raise ValueError(f"{source} is not a {kind} saved by deap_gnp")
    found = document.get("version")
    if not isinstance(found, int) or not 1 <= found <= version(kind):
        raise ValueError(f"{source} has format version {found}, and this release reads up to {version(kind)}")
    if document.get("sha256") != digest(document.get(kind)):
        raise ValueError(f"{source} is damaged: its content does not match its checksum")
    try:
        content = document[kind]
        for migrate in _MIGRATIONS.get(kind, [])[found - 1 :]:
            content = migrate(content)
        return build(content)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{source} is damaged: {error!r}") from error


def save(kind: str, path: File, content: object) -> None:
    """Write the content to a file as a document of this kind."""
    write(path, dumps(kind, content))


def load(kind: str, path: File, build: Callable[[Content], T]) -> T:
    """Return what `build` makes of a file's content, brought up to the present format version."""
    return loads(kind, read(path, MAX_BYTES), build, str(path))


def read(path: File, max_bytes: int) -> bytes:
    """Return a file's bytes, or raise a `ValueError` if it cannot be read or is too large."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"expected the path of a file, not {type(path).__name__}")
    try:
        if Path(path).stat().st_size > max_bytes:
            raise ValueError(f"{path} is larger than the limit of {max_bytes // 10**6} MB")
        return Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from error


def digest(content: object) -> str:
    """Return a checksum that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else vars(value)
