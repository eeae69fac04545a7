"""The one lock, for compiling and for the bookkeeping of tensors that threads share. It is never held around user code.

Some of that bookkeeping compiles kernels. With a lock for each, a fork could take them in the other order, and hang.
"""

import os
import threading

LOCK = threading.RLock()

if hasattr(os, "register_at_fork"):
    # A child must not inherit the lock from a thread that it does not have.
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)
