"""The normalisations of `nn.functional`."""

from nn.catalogue import F
from ops.harness import X

COMPOSED = dict.fromkeys(["grad_fn", "strict", "aliasing", "strides"], "it is composed of other ops than PyTorch's")
NO_CHANNELS = dict.fromkeys(["0-d", "broadcasting", "empty"], "PyTorch checks the shapes of these only in part")
EXPANDED = {"layouts": "PyTorch updates running statistics that overlap themselves"}


def running(channels):
    return X(channels, grad=False), X(channels, domain=(0.5, 2), grad=False)


CASES = [
    F("layer_norm", X(2, 3, 4), (4,), X(4), X(4)),
    F("layer_norm", X(2, 3, 4), (3, 4), X(3, 4), eps=0.5),
    F("layer_norm", X(4), (4,), None, X(4)),
    F("batch_norm", X(2, 3, 4, 2), None, None, X(3), X(3), True, but=NO_CHANNELS),
    F("batch_norm", X(5, 3), None, None, training=True, eps=0.5, but=NO_CHANNELS),
    F("batch_norm", X(5, 3), *running(3), training=True, but=NO_CHANNELS | EXPANDED),
    F("batch_norm", X(2, 3, 4), *running(3), X(3), X(3), but=NO_CHANNELS),
    F("batch_norm", X(2, 3), *running(3), but=NO_CHANNELS),
    F("group_norm", X(2, 4, 3), 2, X(4), X(4), but=NO_CHANNELS),
    F("instance_norm", X(2, 3, 4), weight=X(3), bias=X(3), but=COMPOSED | NO_CHANNELS),
    F("rms_norm", X(2, 3, 4), (3, 4), X(3, 4), but=COMPOSED),
    F("local_response_norm", X(2, 5, 3), 4, 0.5, but=COMPOSED | {"int64": "PyTorch truncates the mean square"}),
]
