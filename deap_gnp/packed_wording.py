"""How a pickled network keeps its words: it takes along the phrases for its own genes, and not the whole wording."""

import json
import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from deap_gnp.engine.genes import JUDGMENT, PROCESSING
from deap_gnp.nodes import SHARED_WORDINGS, Function, Vocabulary, Wording

_CACHED_PHRASES = 2**15  # a process pool pickles much the same genes in every generation
PackedWording = tuple[str | None, bytes]  # its key, and the phrases for each sub-node as compressed JSON


def pack_wording(wording: Wording, vocabulary: Vocabulary, genes: np.ndarray) -> PackedWording:
    """Return what a wording says of these genes, small enough to go with every pickled network."""
    phrases = [_phrases(wording, *subnode) for subnode in _subnodes(vocabulary, genes)]
    return wording.key, zlib.compress(json.dumps(phrases).encode())


def unpack_wording(packed: PackedWording, vocabulary: Vocabulary, genes: np.ndarray) -> Wording:
    """Return the wording itself if this process has it, and otherwise one that knows only these genes."""
    key, compressed = packed
    if key is not None and (shared := SHARED_WORDINGS.get(key)):
        return shared
    excerpt = _Excerpt(key)
    phrases = json.loads(zlib.decompress(compressed))
    for (function, parameter, cuts), (title, *cut_texts) in zip(_subnodes(vocabulary, genes), phrases, strict=True):
        excerpt.titles[function, parameter] = title
        excerpt.cuts.update({(function, cut): text for cut, text in zip(cuts, cut_texts, strict=True)})
    return excerpt


def _subnodes(vocabulary: Vocabulary, genes: np.ndarray) -> Iterator[tuple[Function, float, tuple[float, ...]]]:
    """Yield each sub-node's function, parameter and cuts."""
    functions = {JUDGMENT: vocabulary.judgments, PROCESSING: vocabulary.actions}
    fields = [genes.ravel()[name].tolist() for name in ("kind", "function", "parameter", "cuts")]
    for kind, index, parameter, cuts in zip(*fields, strict=True):
        if index < len(functions.get(kind, ())):  # neither the start node, nor a fault for `validate` to name
            function = functions[kind][index]
            yield function, parameter, tuple(cuts[: function.n_cuts])


@lru_cache(_CACHED_PHRASES)
def _phrases(wording: Wording, function: Function, parameter: float, cuts: tuple[float, ...]) -> list[str]:
    return [wording.title(function, parameter), *(wording.cut(function, cut) for cut in cuts)]


class _Excerpt(Wording):
    """What a wording said of one network's genes."""

    def __init__(self, key: str | None) -> None:
        self.key = key
        self.titles: dict[tuple[Function, float], str] = {}
        self.cuts: dict[tuple[Function, float], str] = {}

    def title(self, function: Function, parameter: float) -> str:
        return self.titles.get((function, parameter), super().title(function, parameter))

    def cut(self, function: Function, cut: float) -> str:
        return self.cuts.get((function, cut), f"{super().cut(function, cut)} (raw gene)")
