"""A clean table reads back the same in any supported form, and a damaged one is never read as something else."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_gnp.trading import read_prices

HEADERS = [
    "Date,Open,High,Low,Close,Volume",
    "<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
    "Datum,Eröffn.,Hoch,Tief,Schluss,Volumen",
    "Fecha,Apertura,Máximo,Mínimo,Cierre,Volumen",
    "Dates,PX_OPEN,PX_HIGH,PX_LOW,PX_LAST,PX_VOLUME",
]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%y-%m-%d", "%y%m%d", "%Y%m%d", "%d-%b-%y", "%b %d, %Y"]
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("reader") / "prices"


@st.composite
def bars(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    start = pd.Timestamp("1995") + pd.Timedelta(days=draw(st.integers(0, 10_000)))
    dates = pd.bdate_range(start, periods=draw(st.integers(45, 70)), name="date")
    close = draw(st.sampled_from([20, 990, 15_000])) * np.exp(rng.normal(0, 0.01, len(dates)).cumsum())
    opens = close * rng.uniform(0.995, 1.005, len(dates))
    volume = rng.integers(10_000, 3_000_000, len(dates))
    columns = {"open": opens, "high": close * 1.01, "low": close * 0.99, "close": close, "volume": volume}
    return pd.DataFrame(columns, dates, dtype=float).round(2)


@st.composite
def lines_of(draw, prices):
    """Return the prices as lines of text, and their separator."""
    separator = draw(st.sampled_from(",;\t|"))
    grouping = draw(st.sampled_from(["", ","]))
    marks = str.maketrans(*draw(st.sampled_from([(".,", ".,"), (".,", ",.")])))
    cells = prices.map(lambda number: f"{number:{grouping}.2f}".translate(marks))
    cells["volume"] = [f"{number:{grouping}.0f}".translate(marks) for number in prices["volume"]]
    cells.index = prices.index.strftime(draw(st.sampled_from(DATE_FORMATS)))
    rows = cells[:: draw(st.sampled_from([1, -1]))].to_csv(sep=separator, header=False).splitlines()
    return [draw(st.sampled_from(HEADERS)).replace(",", separator), *rows], separator


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("prices.csv", content)
    return packed.getvalue()


def as_workbook(prices):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for month, part in prices.groupby(prices.index.strftime("%Y-%m")):
            part.to_excel(writer, sheet_name=month, startrow=2, startcol=1)
    return content.getvalue()


def assert_same(read, prices):
    assert read.index.tolist() == prices.index.tolist()
    assert list(read.columns) == list(prices.columns)
    np.testing.assert_allclose(read, prices, rtol=1e-12)


@seeded
@given(bars(), st.data())
def test_text_reads_back_the_same(path, prices, data):
    lines, _ = data.draw(lines_of(prices))
    titles = data.draw(st.sampled_from([[], ["Daily prices", ""], ['Exported 2024-01-31 by "us']]))
    text = data.draw(st.sampled_from(["\n", "\r\n"])).join([*titles, *lines, ""])
    content = text.encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    path.write_bytes(data.draw(st.sampled_from([bytes, gzip.compress, zipped]))(content))
    assert_same(read_prices(path), prices)


@settings(seeded, max_examples=10)
@given(bars(), st.sampled_from([as_workbook, pd.DataFrame.to_parquet]))
def test_binary_formats_read_back_the_same(path, prices, write):
    path.write_bytes(write(prices))
    assert_same(read_prices(path), prices)


@settings(seeded, max_examples=30)
@given(bars(), st.data())
def test_a_repeated_row_a_repeated_header_and_a_blank_line_change_no_bar(path, prices, data):
    lines, _ = data.draw(lines_of(prices))
    row = data.draw(st.integers(1, len(lines) - 1))
    lines.insert(row, data.draw(st.sampled_from([lines[row], lines[0], ""])))
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    assert_same(read_prices(path), prices)


@settings(seeded, max_examples=70)
@given(bars(), st.data())
def test_a_damaged_row_is_refused_or_changes_no_bar(path, prices, data):
    lines, separator = data.draw(lines_of(prices))
    row = data.draw(st.integers(1, len(lines) - 1))
    line = lines[row]
    damages = [
        ['"' + line],
        [line + separator + '"'],
        [line.replace(separator, separator + "1" + separator, 1)],
        [line + lines[row - 1]],
        ["?x" + line],
        [line[:-2] + "x" + line[-2:]],
    ]
    lines[row : row + 1] = data.draw(st.sampled_from(damages))
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    try:
        read = read_prices(path)
    except ValueError:
        return
    assert_same(read, prices)


@settings(seeded, max_examples=30)
@given(bars(), st.data())
def test_an_archive_with_a_wrong_byte_is_refused_or_changes_no_bar(path, prices, data):
    content = bytearray(data.draw(st.sampled_from([gzip.compress, zipped]))(prices.to_csv().encode()))
    content[data.draw(st.integers(0, len(content) - 1))] ^= 0xFF
    path.write_bytes(content)
    try:
        read = read_prices(path)
    except ValueError:
        return
    assert_same(read, prices)
