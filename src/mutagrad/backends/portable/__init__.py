"""The definition of every kernel, in NumPy. Native kernels are tested against these."""
