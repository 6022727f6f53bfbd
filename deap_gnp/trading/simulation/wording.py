"""Trading networks in a trader's words."""

from deap_gnp.nodes import Function, Wording
from deap_gnp.support.fingerprint import fingerprint
from deap_gnp.trading.indicators.features import Features
from deap_gnp.trading.simulation.world import Action


class TradingWording(Wording):
    """Gives cuts in their indicators' own units, and parameters as bars or as thresholds. It holds no prices."""

    def __init__(self, features: Features) -> None:
        self.quantiles = features.quantiles
        self.units = {indicator.name: indicator.unit for indicator in features.indicators}
        percentiles = repr(self.quantiles).encode()
        self.share_as(fingerprint([percentiles, self.units]))

    def title(self, function: Function, parameter: float) -> str:
        """Return an action with its threshold or its bars, or an indicator with its lag."""
        if function.name == Action.BUY_IF.label:
            return f"{function.name} mean IMX >= {parameter:+.2f}"
        if function.name == Action.SELL_IF.label:
            return f"{function.name} mean IMX < {parameter:+.2f}"
        if function.name in (Action.BUY_FOR.label, Action.SELL_FOR.label):
            return f"{function.name} {int(parameter)} bars"
        is_lagged = function.parameter is not None and parameter >= 1
        return f"{function.name} {int(parameter)} bars ago" if is_lagged else function.name

    def cut(self, function: Function, cut: float) -> str:
        """Return the indicator's value at this level."""
        return format(self.quantiles[function.name].value(cut), self.units[function.name])
