"""PyTorch's files, read and written without PyTorch. `mutagrad.serialization` is the public face.

A file is a pickle and the blocks of memory that it refers to. `archive` and `legacy` are the two containers,
`pickler` and `unpickler` handle the pickle, and `names`, `tensors` and `objects` translate what is in it.
"""
