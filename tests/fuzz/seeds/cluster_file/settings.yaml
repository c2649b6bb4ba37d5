lease: 60s
on_lapse: continue
node_timeout: 10m
log_limit: 4Gi
log_retention: 30d
admins: [ops]
region: eu-1
labels: [{key: stage, values: [sft]}]
health_check: {command: [nvidia-smi, -L], interval: 5m, failed_tasks: 3, max_percent: 25}
failure_rules:
  - {name: Licence, action: fail, exit_codes: [77], advice: Renew it.}
  - {name: Fabric, action: resubmit, signals: [6], patterns: ['ibv_\w+ failed']}
node_policies:
  - {name: flaky, effect: deny, mode: preferred, nodes: [n3], users: [ana], expires: 2027-01-31T00:00:00Z}
volumes:
  - {name: ckpt, path: /mnt/ckpt/, access: {ana: rw}, quota: 2Ti, directories: [{path: a/b, projects: {nlp: r}}]}
