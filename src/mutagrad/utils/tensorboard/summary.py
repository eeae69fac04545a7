"""The records that libraries add to a writer's `file_writer` themselves."""

from typing import Any

from tensorboardX import summary

from .._pytree import tree_map
from .writer import plain


def hparams(hparam_dict: dict[str, Any], metric_dict: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The three records that describe a run's hyperparameters and name its metrics."""
    return summary.hparams(tree_map(plain, hparam_dict), metric_dict)
