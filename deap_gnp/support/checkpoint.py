"""Runs that survive being killed.

A seeded run repeats exactly, so nothing of its state need be saved. The results of its costly steps are logged as they
come, and a resumed run starts again from the top, reading them back until the log ends.
"""

import hashlib
import io
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deap_gnp.support import storage

Arrays = Sequence[np.ndarray]


class Checkpoint:
    """A folder that belongs to one run, which its settings and data identify. With no folder, nothing is kept."""

    def __init__(self, folder: storage.File | None = None, settings: Any = None, data: Arrays = ()) -> None:
        self._folder, self._offset, self._replaying = None if folder is None else Path(folder), 0, False
        if self._folder is None:
            return
        if settings["seed"] is None:
            raise ValueError("a checkpoint needs a seed, so that the run can be repeated")
        identity = {
            "settings": storage.digest({name: getattr(x, "__qualname__", x) for name, x in settings.items()}),
            "data": [hashlib.sha256(array.tobytes()).hexdigest() for array in data],
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        manifest, self._log = self._folder / "checkpoint.json", self._folder / "checkpoint.log"
        if not manifest.exists():
            for stale in self._log, self._folder / "checkpoint-result.json":
                stale.unlink(missing_ok=True)
            storage.save("checkpoint", manifest, identity)
        saved = storage.load("checkpoint", manifest, dict)
        for part in (part for part in identity if saved.get(part) != identity[part]):
            raise ValueError(f"the checkpoint in {folder} is from other {part}: delete it, or name another folder")
        self._replaying = self._log.exists()

    @property
    def result(self) -> Path | None:
        """The finished run's file, if there is one."""
        path = self._folder and self._folder / "checkpoint-result.json"
        return path if path and path.exists() else None

    def finish(self, save: Callable[[Path], object]) -> None:
        if self._folder:
            save(self._folder / "checkpoint-result.json")
            self._log.unlink(missing_ok=True)

    def step(self, compute: Callable[[], Arrays]) -> Arrays:
        """Return the next step's arrays from the log, or else compute and log them. `compute` must draw no `random`."""
        if self._replaying and (logged := self._read()) is not None:
            return logged
        arrays = compute()
        if self._folder:
            buffer = io.BytesIO()
            np.savez(buffer, *arrays)
            record = zlib.compress(buffer.getvalue(), 1)
            with self._log.open("ab") as log:
                log.write(len(record).to_bytes(8, "little") + record)
        return arrays

    def _read(self) -> Arrays | None:
        with self._log.open("r+b") as log:
            log.seek(self._offset)
            size = min(int.from_bytes(log.read(8), "little"), self._log.stat().st_size)
            try:
                record = zlib.decompress(log.read(size))
            except zlib.error:  # the end, or a record that the kill cut short
                log.truncate(self._offset)
                self._replaying = False
                return None
            self._offset = log.tell()
        return list(np.load(io.BytesIO(record), allow_pickle=False).values())
