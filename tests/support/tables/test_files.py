import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from deap_gnp.support.tables import files, parse_dates, parse_numbers, read_table

HEADER = ["Date", "Close", "Volume"]
ROWS = [[f"2021-01-{day:02}", day + 0.5, 100 * day] for day in range(1, 25)]


def as_text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


TEXT = as_text([HEADER, *ROWS])


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(stray=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if stray:
        sheet[stray] = "x"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "table", **options)

    return read


def assert_whole(table):
    assert list(table.columns[:3]) == HEADER
    assert table["Date"].tolist() == [row[0] for row in ROWS]
    assert parse_numbers(table[HEADER[1:]])[0].to_numpy().tolist() == [row[1:] for row in ROWS]


PACKINGS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    lambda content: zipped({"a/t.csv": content, "__MACOSX/a/._t.csv": b"", "README.txt": b"Terms"}),
]


@pytest.mark.parametrize("pack", PACKINGS)
def test_packed_files_are_read_and_their_unpacked_size_is_limited(read, pack, monkeypatch):
    assert_whole(read(pack(TEXT.encode())))
    with pytest.raises(ValueError, match="damaged"):
        read(pack(TEXT.encode())[:-30])
    monkeypatch.setattr(files, "MAX_BYTES", 5000)
    with pytest.raises(ValueError, match="unpacked"):
        read(pack(TEXT.encode() * 20))


def test_parquet_keeps_its_index(read):
    content = pd.DataFrame(ROWS, columns=HEADER).set_index("Date").to_parquet()
    assert_whole(read(content))
    with pytest.raises(ValueError, match="damaged"):
        read(content[:-30])


@pytest.mark.parametrize(("n_copies", "title"), [(1, ""), (100, ""), (10, "Daily prices " * 30)])
@pytest.mark.parametrize(
    ("header", "currency", "encoding"),
    [
        ("Date,Clôture,Volume", "", "cp1252"),
        ("Date,Close,Volume", "£", "cp1252"),
        ("Datum,Eröffn.,Stücke", "€", "cp1252"),
        ("Fecha,Último,Apertura,Máximo,Mínimo", "", "cp1252"),
        ("Date,Clôture,Volume", "£", "utf-8"),
        ("日付,終値,出来高", "", "cp932"),
        ("Date,Close,Volume", "", "utf-16"),
    ],
)
def test_encodings(read, header, currency, encoding, n_copies, title):
    rows = [[date, f"{currency}{close}", volume] for date, close, volume in ROWS] * n_copies
    rows = [row + [1] * (header.count(",") - 2) for row in rows]
    table = read(as_text([[title], [header], *rows]).encode(encoding))
    assert ",".join(table.columns) == header
    assert parse_numbers(table.iloc[:, [1]])[0].iloc[0, 0] == 1.5


def test_an_encoding_can_be_named(read):
    assert read("Data,Zamknięcie\n2021-01-04,1".encode("cp1250"), encoding="cp1250").columns[1] == "Zamknięcie"
    with pytest.raises(ValueError, match="no encoding"):
        read(TEXT, encoding="klingon")


@pytest.mark.parametrize(
    "text",
    [
        'Report "of\nExported,2024-01-01\nRows,24\n\n' + TEXT,
        as_text([HEADER, ["", "USD", "shares"], *ROWS]),
        as_text([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
        as_text([[*HEADER, '"Long\nname"'], *ROWS]),
        as_text([[*HEADER, "Note"], [*ROWS[0], '"two\nlines, 2"'], *ROWS[1:]]),
        as_text([[*HEADER, "Note"], *[[*row, '"'] for row in ROWS]]),
        as_text([[*HEADER, "Note"], [*ROWS[0], '"'], *ROWS[1:-1], [*ROWS[-1], '"']]),
        as_text([HEADER, [*ROWS[0], "checked"], *ROWS[1:]]),
        TEXT + "Total,300,30000\n",
        TEXT.replace("00\n", "\N{FULLWIDTH DIGIT ZERO}0\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(",", "   "),
        "sep=;\n" + TEXT.replace(",", ";").replace(".", ","),
    ],
)
def test_no_row_is_lost_to_the_layout(read, text):
    assert_whole(read(text))


@pytest.mark.parametrize("header", ["Month,Store 12,Store 13", "Month,2019,2020", "Month,52 Week High,EMA20"])
@pytest.mark.parametrize("label", ["2020-01", "2016M01", "2022-W23", "Q1 2020", "Dec 23", "FY2019"])
def test_headers_with_numbers_above_any_periods(read, header, label):
    table = read(f"{header}\n{label},,\n{label},1,2\n{label},3,4\n")
    assert ",".join(table.columns) == header
    assert len(table) == 3


def test_a_first_column_of_words(read):
    assert read("Month,Sales\nJan,1\nFeb,2\n").to_dict("list") == {"Month": ["Jan", "Feb"], "Sales": [1, 2]}


def test_numbers_that_spill_past_the_header_are_refused(read):
    with pytest.raises(ValueError, match="line 26 has 4 cells"):
        read(TEXT + "2021-01-25,1,234.5,100\n")


def test_decimal_commas_without_quotes_are_refused(read):
    with pytest.raises(ValueError, match="line 2 has 3 cells"):
        read("Date,Close\n2021-01-04,1,5\n2021-01-05,2,5\n")


def test_a_lone_column_keeps_its_gaps(read):
    assert read("y\nNA\n1\n2\nNA\n4\n5\n\n7\n8\n")["y"].fillna(0).tolist() == [1, 2, 0, 4, 5, 0, 7, 8]
    assert read("y\n\n1\n\n2\n\n3\n\n")["y"].tolist() == [1, 2, 3]


def test_quotes_that_swallow_rows_are_refused(read):
    with pytest.raises(ValueError, match="run 2 rows into others"):
        read('Date,Close,A,B\n2021-01-01,1,5"x,"\n2021-01-02,2\n2021-01-03,3,5"x,y"\n')


def test_an_old_workbook():
    table = read_table(Path(__file__).with_name("two_days.xls"))
    assert parse_dates(table["Date"]).tolist() == pd.date_range("2021-01-04", periods=2).tolist()
    assert table["Close"].tolist() == [1.5, 2.5]


def test_sheets(read):
    notes = []
    assert_whole(read(workbook(About=[["Notes"], ["Rows", 24]], Data=[["Title"], HEADER, *ROWS])))
    assert_whole(read(workbook(A=[HEADER, *ROWS[:2]], B=[HEADER, *ROWS[2:]]), notes=notes))
    assert notes == ["joined the sheets A, B"]
    for rival in [HEADER, *ROWS], [["Day", "Last", "Vol"], ["2020-12-31", 1, 2]]:
        content = workbook(A=rival, B=[HEADER, *ROWS])
        with pytest.raises(ValueError, match="sheet="):
            read(content)
        assert_whole(read(content, sheet="b"))
        assert_whole(read(content, sheet=1))
    with pytest.raises(ValueError, match="only A, B"):
        read(content, sheet="C")


def test_a_stray_cell_costs_little_memory(read):
    content = workbook(stray="XFD20000", Data=[HEADER, *ROWS])
    notes = []
    tracemalloc.start()
    table = read(content, notes=notes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_whole(table)
    assert peak < 20e6
    assert notes == ["left out 1 x cell outside the table"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"[Content_Types].xml": "<Types"}), "workbook is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook is damaged"),
        (zipped({"a.csv": TEXT, "b.csv": TEXT}), "a.csv, b.csv"),
        (bytes(range(256)) * 4, "not text"),
        (b"Date,Close\n", "no rows"),
    ],
    ids=["xlsx", "xls", "two files", "binary", "header only"],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_mark_before_three_digits_is_read_by_the_evidence(read):
    def last(cells, **options):
        table = read("Day,Sales,Units\n" + "".join(f"2021-01-01,{cell},7\n" for cell in cells), **options)
        return parse_numbers(table[["Sales", "Units"]], **options)[0]["Sales"].iloc[-1]

    assert last(["784", "826", "924", "1.358"]) == 1358
    assert last(["784", "826", "924", '"1,358"']) == 1358
    assert last(["2", "1.121", "1.358"]) == 1.358
    assert last(["1.121", "1.358"], decimal=",") == 1358
    assert last(['"1,121"', '"1,358"'], decimal=",") == 1.358
    with pytest.raises(ValueError, match="decimal="):
        last(['"1,121"', '"1,358"'])


def test_a_workbooks_numbers_have_no_decimal_mark_to_mistake(read):
    table = read(workbook(Data=[["Day", "Sales"], ["2021-01-01", 1.358], ["2021-01-02", "2,5"]]))
    assert parse_numbers(table[["Sales"]])[0]["Sales"].tolist() == [1.358, 2.5]
