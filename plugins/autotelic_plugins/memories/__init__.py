"""Memories keep the trials, and are the inverse model: they answer a goal with an action."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
