import numpy as np
import pandas as pd

from deap_gnp.forecast import Forecaster
from deap_gnp.forecast.study import Study


def test_gaps_are_noted_once_in_each_study(caplog):
    table = pd.DataFrame({"sales": np.arange(40.0)}, pd.date_range("2020", periods=40, freq="MS"))
    table.iloc[[5, 31, 36]] = np.nan  # among the earlier rows, at their end, and among the held-out ones
    for _ in range(2):
        caplog.clear()
        Study(Forecaster(seed=0), table, "sales", steps=1, progress=lambda _: None)
        assert caplog.messages == ["sales: gaps (3) are filled with the value before, and never used as a target"]
