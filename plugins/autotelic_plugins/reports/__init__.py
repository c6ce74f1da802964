"""Reports draw stored runs and studies. A function of the hook `autotelic_figures` uses the pieces exported here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
