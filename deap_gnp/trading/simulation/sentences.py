"""A betting network as sentences: "Buy when ...; otherwise sell", with what each action has learnt."""

from string import ascii_uppercase

from deap_gnp.formats.text import to_text
from deap_gnp.network import Network
from deap_gnp.trading.simulation.imx_world import RuleState
from deap_gnp.trading.simulation.phrases import Phrases, bars_text
from deap_gnp.trading.simulation.setup import Setup
from deap_gnp.trading.simulation.stages import Condition, Outcome, Stage, as_trained, stages

_MOST_WAYS = 60  # through a network: beyond that its flow chart is the shorter read
_INDENT = "  "
_TIMED = "A timed signal runs from when it was last given, and only another timed one cuts it short."


def in_words(network: Network, setup: Setup, state: RuleState) -> str:
    """Return a betting network in a trader's words, with what it had learnt when its walk reached this state."""
    network = as_trained(network, state)
    phrases = Phrases(setup)
    found = stages(network, setup.features, _MOST_WAYS)
    if found is None or len(found) > len(ascii_uppercase):
        return to_text(network, phrases)
    return "\n".join(_Writer(network, phrases, found).lines())


def footnotes(setup: Setup) -> list[str]:
    """Return what holds for all of a setup's rules, and without which their sentences would mislead."""
    notes = [f"Nothing is held unless {setup.filter_text}."] if setup.filter else []
    if not setup.bets:
        return notes
    if len(setup.instruments) > 1:
        last = setup.instruments[-1].name or "the last"
        notes.append(f"The rules learn on each instrument apart. What is shown is what they learnt on {last}.")
    sale = "goes short, or to cash if the bet is faint" if setup.exit_position else "goes to cash"
    usual_move = f"{100 * Phrases(setup).volatility:.2g}%"
    return [
        *notes,
        f"A signal is traded at the next open, if that is likely to repay the costs. A sale {sale}.",
        f"Distances and bets in % scale with a bar's usual move, which was {usual_move} when training ended.",
    ]


class _Writer:
    def __init__(self, network: Network, phrases: Phrases, found: dict[int, Stage]) -> None:
        self.genes = network.genes[:, 0]
        self.vocabulary = network.vocabulary
        self.phrases = phrases
        self.stages = found
        self.outcomes = [outcome for stage in found.values() for outcome in stage]
        self.letters = dict(zip(found, ascii_uppercase, strict=False))
        self.stage_after = self._stage_after_each_side()

    def lines(self) -> list[str]:
        lines = []
        for node in self.stages:
            if len(self.stages) == 1:
                lines += self._sentences(node)
            else:
                lines += [f"{self._heading(node)}:", *(_INDENT + line for line in self._sentences(node))]
        is_timed = any(self._duration(outcome) for outcome in self.outcomes)
        return [*lines, _TIMED] if is_timed and len(self.outcomes) > 1 else lines

    def _stage_after_each_side(self) -> dict[str, int] | None:
        """Return the stage that follows a buy and the one that follows a sale, if the side alone tells."""
        pairs = {(self._side(outcome), outcome.stage) for outcome in self.outcomes}
        stage_after = dict(pairs)
        return stage_after if len(stage_after) == len(pairs) and stage_after.keys() <= {"buy", "sell"} else None

    def _heading(self, node: int) -> str:
        is_first = self.letters[node] == "A"
        if self.stage_after is None:
            return f"In stage {self.letters[node]}{', where it begins' if is_first else ''}"
        sides = " or ".join(side for side, stage in sorted(self.stage_after.items()) if stage == node)
        if not is_first:
            return f"After a signal to {sides}"
        return f"At first, and after a signal to {sides}" if sides else "At first"

    def _sentences(self, node: int) -> list[str]:
        stage = self.stages[node]
        # "Otherwise" goes to what is longest to say; between equals, to what stays in this stage, or sells.
        *named, rest = sorted(
            stage, key=lambda each: (sum(map(len, stage[each])), each.stage == node, self._side(each) != "buy")
        )
        sentences = [
            f"{self._order(outcome).capitalize()} when {self._any_of(stage[outcome])}{self._sequel(outcome, node)}."
            for outcome in named
        ]
        if named:
            return [*sentences, f"Otherwise {self._order(rest)}{self._sequel(rest, node)}."]
        if len(self.stages) == 1:
            return [f"Always {self._side(rest)}{self._sequel(rest, node)}."]
        return [f"{self._order(rest).capitalize()}{self._sequel(rest, node)}."]

    def _any_of(self, conditions: list[Condition]) -> str:
        texts = [" and ".join(self.phrases.holds(*item) for item in condition.items()) for condition in conditions]
        return ", or when ".join(texts)

    def _order(self, outcome: Outcome) -> str:
        duration = self._duration(outcome)
        return f"{self._side(outcome)} for {bars_text(duration)}" if duration else self._side(outcome)

    def _sequel(self, outcome: Outcome, node: int) -> str:
        """Return what the action expects, and where the next bar begins unless the headings tell."""
        text = ""
        if outcome.action is not None:
            gene = self.genes[outcome.action]
            text = f" ({self.phrases.expectation(self.vocabulary.function(gene), gene['q'])})"
        if self.stage_after is None and outcome.stage != node:
            text += f", and go on to stage {self.letters[outcome.stage]}"
        return text

    def _side(self, outcome: Outcome) -> str:
        if outcome.action is None:
            return "change nothing"
        gene = self.genes[outcome.action]
        return "buy" if self.phrases.bet(self.vocabulary.function(gene), gene["q"]) > 0 else "sell"

    def _duration(self, outcome: Outcome) -> int:
        return 0 if outcome.action is None else int(self.genes[outcome.action]["parameter"])
