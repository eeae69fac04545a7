"""The records that libraries add to a writer's `file_writer` themselves."""

from typing import Any

from tensorboardX import summary

from ...core.tensor import Tensor


def hparams(hparam_dict: dict[str, Any], metric_dict: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The three records that describe a run's hyperparameters and name its metrics."""
    numbers = {name: value.item() if isinstance(value, Tensor) else value for name, value in hparam_dict.items()}
    return summary.hparams(numbers, metric_dict)
