import re

import pandas as pd
import pytest

from deap_gnp import datasets, trading


@pytest.fixture(scope="module")
def three():
    return datasets.planted_universe(3, 60)


def long_table(tables):
    return pd.concat(tables, names=["ticker"]).reset_index().sort_values("date")


def test_every_form_gives_the_same_prices(three, tmp_path):
    (tmp_path / "folder").mkdir()
    for name, bars in three.items():
        bars.to_csv(tmp_path / "folder" / f"{name}.csv")
    long_table(three).to_csv(tmp_path / "long.csv", index=False)
    wide = pd.concat(three, axis=1)
    for source in tmp_path / "folder", tmp_path / "long.csv", pd.concat(three, names=["ticker"]), wide:
        read = trading.read_universe(source)
        assert list(read) == list(three)
        assert read["S002"].to_numpy() == pytest.approx(three["S002"].to_numpy())


def test_doubtful_jumps_name_their_shares_and_the_option_that_settles_them(three):
    flawed = {name: bars.copy() for name, bars in three.items()}
    flawed["S000"].iloc[30:] /= 2
    flawed["S002"].iloc[40:] /= 3
    with pytest.raises(ValueError, match="2 of the 3 instruments") as refusal:
        trading.read_universe(long_table(flawed))
    advised = dict(re.findall(r"--jump (S\S+)=(\w+)", str(refusal.value)))
    assert advised == {"S000:2000-02-14": "adjust", "S002:2000-02-28": "adjust"}
    assert "jumps={'S000:2000-02-14': 'adjust'}" in str(refusal.value)

    read = trading.read_universe(flawed, jumps=advised)
    assert read["S000"]["close"].to_numpy() == pytest.approx(three["S000"]["close"].to_numpy() / 2)
    assert read["S001"]["close"].tolist() == three["S001"]["close"].tolist()


def test_shares_that_have_hardly_or_not_yet_listed_are_no_trouble(three):
    young = {"none": three["S000"].iloc[:0], "one": three["S001"].iloc[:1], "two": three["S002"].iloc[:2]}
    young["blank"] = three["S000"] * float("nan")
    for source in young, pd.concat(young, axis=1, sort=True):
        assert [len(bars) for bars in trading.read_universe(source).values()] == [1, 2]


def test_bad_universes_are_refused(three):
    unnamed = long_table(three)
    unnamed.loc[5, "ticker"] = None
    for source, options, message in [
        ({}, {}, "there are no prices"),
        (7, {}, "not int"),
        ({"A": 7}, {}, "not int"),
        (unnamed, {}, "no ticker"),
        ([long_table(three)] * 2, {}, "two instruments are named 'S000'"),
        (three, {"jumps": {"XYZ:2000-02-14": "real"}}, "names no instrument"),
    ]:
        with pytest.raises(ValueError, match=message):
            trading.read_universe(source, **options)
