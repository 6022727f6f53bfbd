import subprocess
import sys

import numpy as np
import pandas as pd


def bars(closes, opens=None, freq="B"):
    """Return prices with these closes, each bar opening at its own close unless `opens` are given."""
    closes = np.asarray(closes, float)
    opens = closes if opens is None else np.asarray(opens, float)
    columns = {"open": opens, "high": np.maximum(opens, closes), "low": np.minimum(opens, closes), "close": closes}
    return pd.DataFrame(columns, pd.date_range("2020-01-01", periods=len(closes), freq=freq, name="date"))


def python(code, **options):
    """Run code in a fresh interpreter, and return what it printed."""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=200, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
