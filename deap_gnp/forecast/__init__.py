"""Neural forecasters whose inputs, window, horizon and topology evolve. The public names are in `__init__.pyi`.

Imports point one way: series, training < genome < networks < ensemble < single, many < fitting < forecaster.
The studies and the reports, which the command uses, come last.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
