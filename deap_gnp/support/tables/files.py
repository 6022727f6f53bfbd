"""From a file's bytes to its table, whatever the format and the packing."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath

import chardet
import pandas as pd
import pyarrow
import pyarrow.parquet

from deap_gnp.support import checks, storage
from deap_gnp.support.tables.delimited import read_delimited
from deap_gnp.support.tables.layout import without_blanks, without_totals
from deap_gnp.support.tables.workbooks import read_workbook

MAX_BYTES = 500_000_000

# A format is known by the bytes that its files begin with.
_ZIP = b"PK\x03\x04"
_XLS = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_XLSX_MEMBER = "[Content_Types].xml"
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".parquet"}
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

# A table has too few letters to tell many encodings apart, so only the usual ones are candidates. Its digits would
# drown those letters, so the sample leaves them out, and begins just before the first byte that is not ASCII.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp932")
_SAMPLE_LEAD = 32
_SAMPLE_BYTES = 96
_SAMPLE_SPAN = 4_000
_NUMBERS = re.compile(rb"[\d.,;\s-]+")
_ASCII = bytes(range(1, 128))


def read_table(
    path: storage.File,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    notes: list[str] | None = None,
) -> pd.DataFrame:
    """Read the table in delimited text, a workbook or a Parquet file, any of which may be compressed.

    Args:
        path: The file. Its content tells its format, and its name does not matter.
        decimal: The decimal mark, "." or ",", if it is known.
        encoding: The encoding of a text file. By default it is detected.
        sheet: A workbook's sheet, by name or counted from 0. By default, the sheets that hold the table are joined.
        notes: A list to which remarks on what was mended or left out are added.

    Returns:
        The rows in the file's order. Without a header, the columns are numbered from 0. A column is numeric only
        where that is beyond doubt: `parse_numbers` and `parse_dates` see to the rest.

    Raises:
        ValueError: If the file is damaged, holds no table, or is larger than `MAX_BYTES` when unpacked.
    """
    checks.choice("decimal", decimal, (None, ".", ","))
    notes = [] if notes is None else notes
    try:
        content = _unpack(storage.read(path, MAX_BYTES))
    except _UNPACKING_ERRORS as error:
        raise ValueError(f"the archive or workbook is damaged or locked ({error}): save or download it again") from None

    if content.startswith((_ZIP, _XLS)):
        table = read_workbook(content, sheet, notes)
    elif sheet is not None:
        raise ValueError("a sheet was named, but the file is not a workbook")
    elif content.startswith(_PARQUET):
        table = _read_parquet(content)
    else:
        table = read_delimited(_decode(content, encoding), decimal, notes)
    table = without_blanks(table)
    if table.empty:
        raise ValueError("no rows of numbers were found")
    return without_totals(table, notes)


def _unpack(content: bytes) -> bytes:
    """Return the file inside a compressed file or an archive, and any other file as it is."""
    if content.startswith(_ZIP):
        content = _unzip(content)
    for signature, open_compressed in _COMPRESSIONS.items():
        if content.startswith(signature):
            with open_compressed(io.BytesIO(content)) as file:
                content = file.read(MAX_BYTES + 1)
            _check_size(len(content))
    if content.startswith(_ZIP):  # a workbook is an archive too
        _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    return content


def _unzip(content: bytes) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if _XLSX_MEMBER in archive.namelist():
        return content
    # macOS adds hidden files to an archive, and vendors add a text about their terms.
    files = [name for name in archive.namelist() if not name.endswith("/") and PurePosixPath(name).name[:1] != "."]
    files = [name for name in files if PurePosixPath(name).suffix.lower() in _TABLE_SUFFIXES] or files
    if len(files) != 1:
        raise ValueError(f"the archive holds {len(files)} files ({', '.join(files[:6])}): unpack the one that you want")
    _check_size(archive.getinfo(files[0]).file_size)
    return archive.read(files[0])


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(f"unpacked, the file is larger than the limit of {MAX_BYTES // 10**6} MB")


def _read_parquet(content: bytes) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        about = file.metadata
        _check_size(about.num_rows * about.num_columns * 8)  # as numbers of eight bytes
        _check_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        table = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"the Parquet file is damaged ({error}): save or download it again") from None
    only_counts_rows = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    return table.reset_index(drop=only_counts_rows, allow_duplicates=True)


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding is None:
        start = max(0, len(content) - len(content.lstrip(_ASCII)) - _SAMPLE_LEAD)
        sample = _NUMBERS.sub(b" ", content[start : start + _SAMPLE_SPAN])
        encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)["encoding"]
    if encoding is None:
        raise ValueError("the file is not text, a workbook or Parquet. If it is text, pass encoding= (--encoding)")
    try:
        # A byte that does not fit becomes a mark that no number or date can hold, so it never passes for one.
        return content.decode(encoding, errors="replace").replace("\N{BYTE ORDER MARK}", "")
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}: examples are 'utf-8' and 'cp1252'") from None
