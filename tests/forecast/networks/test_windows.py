from deap_gnp import forecast
from tests.forecast.networks.problem import TABLE, WINDOWS


def test_ranking_rows_are_later_the_same_for_all_horizons_and_unseen_by_scaling():
    later = [split.origins[split.n_training :] + horizon for horizon, split in WINDOWS.splits.items()]
    assert all(rows.tolist() == list(range(WINDOWS.n_training_rows, 289)) for rows in later)
    changed = TABLE.copy()
    changed.iloc[WINDOWS.n_training_rows :] *= 50
    other = forecast.Windows(changed, "value", window=(2, 20), horizon=(1, 3))
    genes = forecast.genPerceptron(WINDOWS)
    first, second = (
        forecast.Predictor(forecast.Evaluator(w)(forecast.Predictor(genes)).genes) for w in (WINDOWS, other)
    )
    assert first == second
    assert other.hints == WINDOWS.hints
