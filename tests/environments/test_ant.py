import deap_gnp as gnp
from deap_gnp.environments import SantaFeAnt

ANT = SantaFeAnt()

KOZA = {
    1: ("food ahead", 3, 2),
    2: ("forward", 1),
    3: ("left", 4),
    4: ("food ahead", 6, 5),
    5: ("forward", 7),
    6: ("right", 7),
    7: ("right", 8),
    8: ("left", 9),
    9: ("right", 10),
    10: ("food ahead", 12, 11),
    11: ("forward", 2),
    12: ("left", 2),
}


def test_kozas_program_eats_the_whole_trail():
    assert (ANT.world.pellets.shape, ANT.world.pellets.max()) == ((32, 32), 89)
    assert gnp.Evaluator(ANT)(gnp.build(ANT.nodeset, KOZA)) == (89,)
