"""`compile`: capture a step by running it, and replay it in one native call."""

from .marks import allow_in_graph, assume_constant_result, disable, is_compiling, is_dynamo_compiling, is_exporting
