"""What `mpiexec.gforker` starts in place of a rank that is running already. It is a script, and is never imported.

Its arguments are the descriptors of a connection to each rank. It hands its line to mpiexec over to its own rank,
and then lives as long as that rank does, so that mpiexec sees a job like any other.
"""

import json
import os
import signal
import socket
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # how mpiexec says that another rank has died
    rank = socket.socket(fileno=int(sys.argv[1 + int(os.environ["PMI_RANK"])]))
    variables = {name: value for name, value in os.environ.items() if name.startswith("PMI_")}
    socket.send_fds(rank, [json.dumps(variables).encode()], [int(os.environ["PMI_FD"])])
    try:
        rank.recv(1)
    finally:
        rank.shutdown(socket.SHUT_RDWR)  # mpiexec holds it too, so closing it would tell the rank nothing
