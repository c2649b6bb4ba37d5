image: train
array: 1,4-10:2%2
after: [{task: prepare, on: each}, {task: 6}]
singleton: true
hold: true
nodes: [n1, n2]
spread: true
decider: chief
files: {/etc/hosts.list: $(TROUPE_HOSTS_WORKER)}
init: [{name: fetch, image: tools, args: [get], env: {TO: /data}}]
mounts: [{scratch: data, path: /data, only: [fetch, worker]}]
roles:
  chief: {image: other, args: [--chief], workdir: sub}
  worker: {replicas: 2, slots: 4, env: {CHIEF: $(TROUPE_HOST_CHIEF)}}
fault_tolerance: {recover_hangs: false, fail_fast: {exit_codes_up_to: 127}}
