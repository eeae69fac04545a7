"""Optimizers. The rarer ones, and the schedulers, load on first use."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .adam import Adam
from .adamw import AdamW
from .optimizer import Optimizer
from .sgd import SGD

__all__ = [
    "ASGD", "LBFGS", "SGD", "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "NAdam", "Optimizer", "RAdam", "RMSprop",
    "Rprop", "lr_scheduler", "swa_utils",
]  # fmt: skip

if TYPE_CHECKING:
    from . import lr_scheduler, swa_utils
    from .adadelta import Adadelta
    from .adagrad import Adagrad
    from .adamax import Adamax
    from .asgd import ASGD
    from .lbfgs import LBFGS
    from .nadam import NAdam
    from .radam import RAdam
    from .rmsprop import RMSprop
    from .rprop import Rprop
else:
    __getattr__ = on_first_use(__name__, **{name: name.lower() for name in __all__ if not name.islower()})

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
