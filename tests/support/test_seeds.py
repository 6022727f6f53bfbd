import random
from concurrent.futures import ThreadPoolExecutor

from deap_gnp import trading


def test_seeded_searches_in_threads_do_not_disturb_each_other(prices):
    def fit(method):
        return trading.Trader(method, seed=0, max_evaluations=400).fit(prices.iloc[:200]).history_.tolist()

    methods = ["gnp", "ga", "gp"]
    outside = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fit, methods)) == list(map(fit, methods))
    assert random.getstate() == outside
