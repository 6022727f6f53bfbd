import numpy as np
import pandas as pd


def long_table(series, start="2015-01-01", freq="MS"):
    parts = [
        pd.DataFrame({"unique_id": name, "ds": pd.date_range(start, periods=len(values), freq=freq), "y": values})
        for name, values in series.items()
    ]
    return pd.concat(parts, ignore_index=True)


def swinging(n_series, n_rows, seed=0):
    """Series of very different sizes that share a law which smoothing cannot follow: each swing is partly undone."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(n_series, n_rows))
    for row in range(2, n_rows):
        values[:, row] += 0.9 * values[:, row - 1] - 0.85 * values[:, row - 2]
    return (30 + values) * 10.0 ** random.integers(-2, 5, size=(n_series, 1))
