import os

import deap_gnp as gnp
from deap_gnp.engine.jit import kernel
from deap_gnp.environments import SantaFeAnt
from tests.helpers import python

WORLD = """
from typing import NamedTuple
import deap_gnp as gnp
from prize import prize

class World(NamedTuple):
    steps: int
    def advance(self, state): return gnp.DONE if state.step == self.steps else gnp.CONTINUE
    def judge(self, state, gene): return 0
    def act(self, state, gene): state.score += {factor} * prize()

def score():
    nodeset = gnp.NodeSet(); nodeset.add_judgment("ask"); nodeset.add_action("do")
    return gnp.Evaluator(gnp.CompiledEnvironment(nodeset, World(1)))(gnp.build(nodeset, {{1: ("do", 1)}}))[0]
"""


def test_the_disk_cache_serves_no_stale_or_foreign_code(tmp_path):
    def run(prize, *modules):
        (tmp_path / "prize.py").write_text(f"import deap_gnp\n@deap_gnp.helper\ndef prize(): return {prize}")
        code = "; ".join(f"import {name}; print({name}.score())" for name in modules)
        return python(code, cwd=tmp_path, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}).split()

    for name, factor in ("one", 1), ("ten", 10):
        (tmp_path / f"{name}.py").write_text(WORLD.format(factor=factor))
    assert run(2, "one", "ten") == ["2.0", "20.0"]
    (tmp_path / "one.py").unlink()
    assert run(3, "ten") == ["30.0"]


LAYOUT = """
import enum
from typing import NamedTuple
import deap_gnp as gnp

Bonus = enum.IntEnum("Bonus", {{"USUAL": {bonus}}})
Pay = NamedTuple("Pay", [(name, float) for name in {fields}])

class World(NamedTuple):
    pay: Pay
    def advance(self, state): return gnp.DONE if state.step else gnp.CONTINUE
    def judge(self, state, gene): return 0
    def act(self, state, gene): state.score += self.pay.gain - self.pay.loss + Bonus.USUAL.value

nodeset = gnp.NodeSet(); nodeset.add_judgment("ask"); nodeset.add_action("do")
world = gnp.CompiledEnvironment(nodeset, World(Pay(gain=50.0, loss=5.0)))
print(gnp.Evaluator(world)(gnp.build(nodeset, {{1: ("do", 1)}}))[0])
"""


def test_the_disk_cache_sees_the_order_of_fields_and_the_values_of_enums(tmp_path):
    for fields, bonus in (("gain", "loss"), 0), (("loss", "gain"), 0), (("loss", "gain"), 100):
        (tmp_path / "layout.py").write_text(LAYOUT.format(fields=fields, bonus=bonus))
        assert (
            float(python("import layout", cwd=tmp_path, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}))
            == 45 + bonus
        )


def test_without_a_writable_folder_kernels_compile_in_memory(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


def test_without_numba_the_results_are_the_same():
    run = "gnp.evolve(SantaFeAnt(40), seed=0, max_evaluations=60, sarsa=gnp.Sarsa()).best"
    code = f"import deap_gnp as gnp; from deap_gnp.environments import SantaFeAnt; print(gnp.to_json({run}))"
    expected = gnp.evolve(SantaFeAnt(40), seed=0, max_evaluations=60, sarsa=gnp.Sarsa()).best
    assert python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}) == gnp.to_json(expected)
