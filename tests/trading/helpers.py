from deap_gnp.trading import Trader


def quick(**options):
    return Trader(**{"seed": 0, "max_evaluations": 900} | options)
