"""Trading networks in a trader's words."""

from deap_gnp.nodes import Function, Wording
from deap_gnp.support.fingerprint import fingerprint
from deap_gnp.trading.indicators.features import Features
from deap_gnp.trading.indicators.standard import in_unit
from deap_gnp.trading.simulation.bets import BETS
from deap_gnp.trading.simulation.imx_world import Action

_PRIORS = {bet.name: bet.prior for bet in BETS}


class TradingWording(Wording):
    """Gives cuts in their indicators' own units, and parameters as bars or as thresholds. It holds no prices."""

    def __init__(self, features: Features) -> None:
        self.quantiles = features.quantiles
        self.units = {indicator.name: indicator.unit for indicator in features.indicators}
        percentiles = repr(self.quantiles).encode()
        self.share_as(fingerprint(percentiles))

    def title(self, function: Function, parameter: float) -> str:
        """Return an action with its threshold or its bars, or an indicator with its lag."""
        if function.name == Action.BUY_IF.label:
            return f"{function.name} mean IMX >= {parameter:+.2f}"
        if function.name == Action.SELL_IF.label:
            return f"{function.name} mean IMX < {parameter:+.2f}"
        if function.name in (Action.BUY_FOR.label, Action.SELL_FOR.label):
            return f"{function.name} {int(parameter)} bars"
        if function.parameter is None or parameter < 1:
            return function.name
        bars = "1 bar" if int(parameter) == 1 else f"{int(parameter)} bars"
        is_action = len(function.outcomes) == 1
        return f"{function.name}, for {bars}" if is_action else f"{function.name} {bars} ago"

    def learnt(self, function: Function, q: float) -> str:
        """Return the bet that an action has learnt, in volatilities."""
        bet = _PRIORS[function.name] + q
        return f": {'buy' if bet > 0 else 'sell'}, expecting {bet:+.2f}"

    def cut(self, function: Function, cut: float) -> str:
        """Return the indicator's value at this level."""
        return in_unit(self.quantiles[function.name].value(cut), self.units[function.name])
