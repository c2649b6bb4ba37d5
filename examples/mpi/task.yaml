# From the repository's root: troupe run examples/mpi/task.yaml
name: pi
type: mpi
replicas: 2
# Debian's Python, which is the one that has python3-mpi4py.
command: [mpirun, /usr/bin/python3, examples/mpi/pi.py]
time_limit: 15m
