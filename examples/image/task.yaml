# It needs an image with Python 3, a volume `ckpt` and a dataset `points`; docs/images.md walks through it.
# From the repository's root: troupe run examples/image/task.yaml --image IMAGE
name: line
replicas: 2
upload: examples/image
command: [python3, train.py]
mounts:
  - {dataset: points, path: /data}
  - {volume: ckpt, subpath: line, path: /ckpt, access: rw}
output: /ckpt
resources: {memory: 256Mi, storage: 100Mi}
fault_tolerance: {restarts: 2, resubmits: 0}
time_limit: 5m
