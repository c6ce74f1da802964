"""Bodies turn actions into outcomes: built-in robots, and adapters for MuJoCo models, Gymnasium and real robots."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
