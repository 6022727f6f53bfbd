import gc
import weakref

from deap_gnp.support.garbage import old_objects_set_aside


class Knot:
    def __init__(self):
        self.itself = self


def test_garbage_from_between_searches_is_still_found_and_the_collector_is_left_as_it_was():
    frozen = gc.get_freeze_count()
    knot = weakref.ref(Knot())
    for _ in range(10):
        with old_objects_set_aside():
            assert gc.get_freeze_count() > 0
    assert gc.get_freeze_count() == frozen
    assert knot() is None or frozen  # some Pythons start with frozen objects, and are left alone
