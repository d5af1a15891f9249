"""From a model to a node: quantise, generate C, cost, build, emulate, flash."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
