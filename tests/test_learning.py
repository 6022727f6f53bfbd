import pytest
from deap import base, creator

import deap_gnp as gnp


class Tagged(base.Fitness):
    weights = (1.0,)

    def __init__(self):
        super().__init__()
        self.tags = []


@pytest.mark.parametrize("parent", [base.Fitness, Tagged, getattr(base, "ConstrainedFitness", base.Fitness)])
def test_a_clone_is_made_as_that_of_a_list(parent, make_toolbox):
    creator.create("RichFitness", parent, weights=(1.0,), history=list)
    creator.create("RichNetwork", gnp.Network, fitness=creator.RichFitness, history=list)
    creator.create("RichList", list, fitness=creator.RichFitness, history=list)
    toolbox, seen = make_toolbox(cls=creator.RichNetwork), []
    for original in toolbox.individual(), creator.RichList():
        original.fitness.values = (1.0,)
        original.history.append(original)
        twin = toolbox.clone(original)
        assert twin.history[0] is twin
        assert not twin.fitness < original.fitness
        seen.append({name: value for name, value in vars(twin.fitness).items() if not name.startswith("_")})
    assert seen[0] == seen[1]
