"""Strategies decide what to try: explorers, ways to learn from a teacher, and choosers among other strategies."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
