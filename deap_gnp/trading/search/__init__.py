"""How a `Trader` finds its rules: by GNP, or by the GA and GP that it is compared with, on the same terms."""

import lazy_loader

# `trading.ga` and `trading.gp` are looked up here, perhaps before anything has imported them.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["ga", "gp"])
