import numpy as np
import pandas as pd
import pytest

from deap_gnp.forecast.many.history import find_seasons
from deap_gnp.forecast.many.reading import collect, holds_many
from tests.forecast.many.tables import long_table

TABLE = long_table({"a": np.arange(10.0), "b": np.arange(8.0) + 100})


def next_times(collection):
    return collection.long_table({"forecast": np.zeros((len(collection), 1))})["ds"].astype(str).tolist()


@pytest.mark.parametrize(
    ("table", "keywords"),
    [
        (TABLE.sample(frac=1, random_state=0), {}),
        (TABLE.set_index(["unique_id", "ds"])["y"], {}),
        (TABLE.astype({"unique_id": "category", "ds": str, "y": str}), {}),
        (TABLE.set_axis(["Store", "Month", "Units"], axis=1), {"id": "store"}),
        (
            TABLE.set_axis(["s", "when", "units"], axis=1).assign(price=1.0),
            {"id": "s", "time": "when", "target": "units"},
        ),
        (TABLE.assign(year=TABLE["ds"].dt.year, month=TABLE["ds"].dt.month).drop(columns="ds"), {}),
        (TABLE.pivot(index="ds", columns="unique_id", values="y"), {"target": ["a", "b"]}),
        (TABLE.pivot(index="ds", columns="unique_id", values="y").reset_index(), {"target": []}),
    ],
)
def test_every_layout_gives_the_same_series(table, keywords):
    assert holds_many(table, keywords.get("target"), keywords.get("id"))
    collection = collect(table, **keywords)
    assert collection.names == ["a", "b"]
    assert [values.tolist() for values in collection] == [list(range(10)), list(range(100, 108))]
    assert next_times(collection) == ["2015-11-01", "2015-09-01"]


def test_a_target_and_its_inputs_are_one_series():
    assert not holds_many(TABLE.drop(columns="unique_id"), "y", None)


def test_each_bad_series_is_left_out_with_its_reason(caplog):
    table = long_table(dict.fromkeys(["good", "fine", "text", "twice", "sparse", "undated"], np.arange(2.0, 32)))
    table = table.astype({"y": object, "ds": str})
    rows = table.groupby("unique_id").groups
    table.loc[rows["text"][3], "y"] = "closed"
    table.loc[rows["twice"][1], "ds"] = "2015-01-01"
    table.loc[rows["undated"][4], "ds"] = "soon"
    short = long_table({"short": [1.0, 2.0], "blank": [np.nan] * 9}).astype({"ds": str})
    collection = collect(pd.concat([table.drop(rows["sparse"][1:-1:2]), short]))
    assert collection.names == ["fine", "good"]
    assert collection.skipped == {
        "blank": "it has only 0 of the 6 values that are needed",
        "short": "it has only 2 of the 6 values that are needed",
        "sparse": "14 of its 30 steps have no row, and absent= is not given",
        "text": "it has the text 'closed' among its numbers",
        "twice": "it has two rows at 2015-01-01",
        "undated": "'soon' is not a time",
    }
    assert "left out 6 of 8 series (blank: it has only 0" in caplog.text


def test_absent_rows_may_be_zeros_up_to_the_end_of_the_table():
    sales = np.random.default_rng(0).poisson(0.5, (12, 60)).astype(float)
    sales[:, 0] = 1
    sales[0, -1] = 1
    table = long_table(dict(enumerate(sales)), freq="D").query("y > 0")
    with pytest.raises(ValueError, match="absent="):
        collect(table)
    np.testing.assert_array_equal(list(collect(table, absent="zero")), sales)


def test_weeks_that_start_on_different_days_keep_their_own():
    table = pd.concat([long_table({day: np.arange(9.0)}, f"2024-01-0{day}", "7D") for day in (1, 3, 6)])
    assert next_times(collect(table)) == ["2024-03-04", "2024-03-06", "2024-03-09"]


@pytest.mark.parametrize(
    "times",
    [
        pd.period_range("2020Q1", periods=11, freq="Q"),
        pd.date_range("2024-03-30 18:00", periods=11, freq="h", tz="Europe/Berlin"),
        pd.bdate_range("2024-01-01", periods=31),
        pd.Index(range(1990, 2001)),
    ],
)
def test_times_come_back_as_they_were_given(times):
    table = pd.concat([pd.DataFrame({"unique_id": name, "ds": times[:-1], "y": 1.0}) for name in "ab"])
    future = collect(table).long_table({"forecast": np.zeros((2, 1))})
    assert future["ds"].tolist() == [times[-1]] * 2


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        (TABLE, {"id": "shop"}, "no column named 'shop'"),
        (TABLE.drop(columns="ds"), {}, "name it with time="),
        (TABLE.rename(columns={"y": "units"}).assign(price=1.5), {}, "say which column to forecast"),
        (TABLE.groupby("unique_id").head(3), {}, "none of the 2 series .* only 3"),
        (TABLE, {"target": ["y"]}, "a long table has one column of values"),
        (np.zeros((9, 2)), {"target": [0, 1]}, "pandas DataFrame"),
    ],
)
def test_refusals_name_the_cause(table, keywords, message):
    with pytest.raises(ValueError, match=message):
        collect(table, **keywords)


@pytest.mark.parametrize(("amplitude", "season"), [(2, 12), (0, 1)])
def test_undated_series_show_their_season_together(amplitude, season):
    random = np.random.default_rng(0)
    values = 20 + amplitude * random.normal(size=(12, 40))[np.arange(72) % 12] / 2 + random.normal(size=(72, 40))
    assert find_seasons(collect(pd.DataFrame(values), list(range(40))), None).short == season
