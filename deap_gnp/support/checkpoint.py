"""Runs that survive being killed.

A seeded run repeats exactly, so nothing of its state need be saved. The results of its costly steps are logged as they
come, and a resumed run starts again from the top, reading them back until the log ends.

A folder's manifest says two things. The user's settings and data say whose run it is, and another run is refused. The
search says how the run went about it: the log of another search is of no use, but its finished result still stands.
"""

import hashlib
import io
import logging
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NotRequired, TypedDict

import filelock
import numpy as np

from deap_gnp.support import storage
from deap_gnp.support.fingerprint import fingerprint

Arrays = Sequence[np.ndarray]

_MANIFEST = "checkpoint.json"
_LOG = "checkpoint.log"
_RESULT = "checkpoint-result.json"
_LOCK = "checkpoint.lock"
_LOCK_WAIT_SECONDS = 1.0  # time enough for the workers of a run that was just killed to end
_COMPRESSION = 1  # zlib's fastest level, since the search waits for it
_SIZE_BYTES = 8  # each record of the log begins with its size


class Manifest(TypedDict):
    """A folder's `checkpoint.json`. In release 0.1.0 it had no `search`, and `settings` was one hash of them all."""

    settings: dict[str, list[str]]  # the fingerprints by which each setting is known
    data: list[str]
    search: NotRequired[str]


class Checkpoint:
    """The log and the result of one run, from `open_checkpoint`. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._offset = 0
        self._replaying = folder is not None and (folder / _LOG).exists()

    @property
    def result(self) -> Path | None:
        """The finished run's file, if there is one."""
        if self._folder is None or not (self._folder / _RESULT).exists():
            return None
        return self._folder / _RESULT

    def finish(self, save: Callable[[Path], object]) -> None:
        """Have `save` write the result, which takes the log's place."""
        if self._folder:
            save(self._folder / _RESULT)
            (self._folder / _LOG).unlink(missing_ok=True)

    def step(self, compute: Callable[[], Arrays]) -> Arrays:
        """Return the next step's arrays from the log, or else compute and log them. `compute` must draw no `random`."""
        if self._folder is None:
            return compute()
        if self._replaying and (logged := self._read(self._folder / _LOG)) is not None:
            return logged
        arrays = compute()
        buffer = io.BytesIO()
        np.savez(buffer, *arrays)
        record = zlib.compress(buffer.getvalue(), _COMPRESSION)
        with (self._folder / _LOG).open("ab") as log:
            log.write(len(record).to_bytes(_SIZE_BYTES, "little") + record)
        return arrays

    def _read(self, path: Path) -> Arrays | None:
        """Return the log's next record. Where there is none, stop replaying, and cut off what is left of one."""
        with path.open("r+b") as log:
            log.seek(self._offset)
            stated_size = int.from_bytes(log.read(_SIZE_BYTES), "little")
            size = min(stated_size, path.stat().st_size)  # a damaged size must not claim all memory
            try:
                record = zlib.decompress(log.read(size))
            except zlib.error:  # the end, or a record that the kill cut short
                log.truncate(self._offset)
                self._replaying = False
                return None
            self._offset = log.tell()
        return list(np.load(io.BytesIO(record), allow_pickle=False).values())


@contextmanager
def owning(folder: storage.File | None) -> Iterator[None]:
    """Keep other runs out of a checkpoint folder. The system frees the lock however this process ends.

    Raises:
        ValueError: If another run has it.
    """
    if folder is None:
        yield
        return
    Path(folder).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(Path(folder, _LOCK))
    try:
        lock.acquire(timeout=_LOCK_WAIT_SECONDS)
    except filelock.Timeout:
        raise ValueError(
            f"another run is using the checkpoint in {folder}: wait for it to end, or name another folder"
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_checkpoint(
    folder: storage.File | None,
    settings: Mapping[str, object],
    data: Arrays,
    search: object,
    owns_first_release_result: Callable[[Manifest, Path], bool] = lambda manifest, result: False,
) -> Iterator[Checkpoint]:
    """Take a folder for one run.

    Args:
        folder: None keeps nothing.
        settings: What the user chose, with a "seed". Those that are None do not count, so new options can be added.
        data: What the user gave, and nothing derived from it.
        search: The search's version, and any defaults or derived tables that steer it. An unfinished run of another
            search starts again.
        owns_first_release_result: Tells whether a manifest and a result that release 0.1.0 wrote are of this run.

    Yields:
        The run's log, and its result if it has finished.

    Raises:
        ValueError: If there is no seed, or the folder is in use or is of other settings or data.
    """
    if folder is None:
        yield Checkpoint()
        return
    if settings["seed"] is None:
        raise ValueError("a checkpoint needs a seed, so that the run can be repeated")
    folder = Path(folder)
    manifest = Manifest(
        settings={name: [digest] for name, digest in _fingerprints(settings).items()},
        data=[hash_array(array) for array in data],
        search=fingerprint(search),
    )
    with owning(folder):
        finished = (folder / _RESULT).exists()
        if not (folder / _MANIFEST).exists():
            for stale in _LOG, _RESULT:
                (folder / stale).unlink(missing_ok=True)
        else:
            saved = storage.load("checkpoint", folder / _MANIFEST, lambda content: content)
            if "search" in saved:
                _check_same_run(folder, saved, manifest)
                manifest["settings"] = saved["settings"]
            elif finished and not owns_first_release_result(saved, folder / _RESULT):
                raise _refusal(folder, "settings or data")
            if finished:
                yield Checkpoint(folder)
                return
            if saved.get("search") != manifest["search"]:
                _start_again(folder)
        storage.save("checkpoint", folder / _MANIFEST, manifest)
        try:
            yield Checkpoint(folder)
        finally:
            _note_changed_settings(folder, manifest, settings)


def hash_array(array: np.ndarray) -> str:
    """Return a checksum of an array's bytes."""
    return hashlib.sha256(array.tobytes()).hexdigest()


def _fingerprints(settings: Mapping[str, object]) -> dict[str, str]:
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in settings.items()}
    return {name: fingerprint(value) for name, value in plain.items() if value is not None}


def _check_same_run(folder: Path, saved: Manifest, wanted: Manifest) -> None:
    names = sorted(saved["settings"] | wanted["settings"])
    differing = [
        name for name in names if set(saved["settings"].get(name, ())).isdisjoint(wanted["settings"].get(name, ()))
    ]
    if differing:
        raise _refusal(folder, f"settings ({', '.join(differing)})")
    if saved["data"] != wanted["data"]:
        raise _refusal(folder, "data")


def _refusal(folder: Path, what: str) -> ValueError:
    return ValueError(f"the checkpoint in {folder} is from other {what}: delete it, or name another folder")


def _start_again(folder: Path) -> None:
    logging.getLogger("deap_gnp").warning(
        "%s: the search has changed since this unfinished checkpoint was made, so the run starts again", folder
    )
    (folder / _LOG).unlink(missing_ok=True)


def _note_changed_settings(folder: Path, manifest: Manifest, settings: Mapping[str, object]) -> None:
    """A user's function may change as it runs, by counting its calls or filling a cache. It is still the same one."""
    changed = {
        name: digest for name, digest in _fingerprints(settings).items() if digest not in manifest["settings"][name]
    }
    for name, digest in changed.items():
        manifest["settings"][name].append(digest)
    if changed:
        storage.save("checkpoint", folder / _MANIFEST, manifest)
