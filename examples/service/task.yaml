# From the repository's root: troupe submit examples/service/task.yaml
name: factors
type: service
replicas: 2
command: [python3, examples/service/serve.py]
ports: {http: 0}
health_check: {port: http, path: /healthz, timeout: 1m}
metrics: {port: http}
