#pragma once

#include "runtime/importers/field.hpp"

namespace troupe {

inline constexpr std::string_view queue_label = "kueue.x-k8s.io/queue-name";

// The jobs among a file's manifests, as task files.
std::vector<Value> import_manifests(const std::vector<Value>& documents, Notes& notes);

// One job on its way to becoming a task.
struct Draft {
  Field job;
  std::vector<Field> neighbours;  // The file's ConfigMaps and Secrets.
  Notes& notes;
  std::string name;  // Empty if Kubernetes would make one up.
  TaskRequest task;
  std::optional<Duration> grace;

  [[nodiscard]] Field spec() const { return job["spec"]; }
  [[nodiscard]] std::string version() const { return split(job["apiVersion"].raw(), '/').back(); }
  [[nodiscard]] std::optional<Field> neighbour(std::string_view kind, const std::string& wanted) const;
  [[nodiscard]] RoleRequest* role(std::string_view wanted);

  void set_queue(const Field& field);
  void set_priority(const Field& field);
  void set_deadline(const Field& field);
  void set_suspended(const Field& field);
  // By a restartPolicy: Never makes a new pod for each try, and the others keep the pod.
  void set_retries(std::string_view policy, std::uint32_t count);
};

// assembly.cpp
// The task file of a draft that has all its roles.
Value assemble(Draft& draft);

// pod.cpp

struct Pod {
  RoleRequest role;
  Field container;
  Field restart_policy;
};

// `main` names the container that does the work; by default it is the first. What only the whole task can
// have goes into the draft.
Pod read_pod(Draft& draft, const Field& pod_template, const std::string& role, std::string_view main = "");

// pod_resources.cpp
ResourceRequest read_resources(const Field& resources);
void read_node_choice(Draft& draft, const Field& pod, ResourceRequest& resources);

// pod_variables.cpp
StringMap read_variables(Draft& draft, const Field& container, const Field& pod_template,
                         const std::string& role, const ResourceRequest& resources);
// With Kubernetes' $$ as Troupe writes it.
Strings read_words(const Field& words, const StringMap& env);

// pod_volumes.cpp
// `owner` is the role or the init step.
void read_volumes(Draft& draft, const Field& pod, const Field& container, const std::string& owner);

// One file for each operator.
void import_pytorch_job(Draft& draft);
void import_tf_job(Draft& draft);
void import_mpi_job(Draft& draft);
void import_ray_job(Draft& draft);
void import_volcano_job(Draft& draft);
void import_batch_job(Draft& draft);

// kubeflow.cpp
// The roles of a mapping such as pytorchReplicaSpecs, and their restart policies by role.
StringMap read_replica_specs(Draft& draft, const Field& specs, std::string_view main,
                             std::uint32_t default_workers = 1);
// What is in `runPolicy`, or in older versions in the spec itself. It gives the backoffLimit.
std::optional<std::uint32_t> read_run_policy(Draft& draft);

// mpi_job.cpp
// Troupe's own server stands in for sshd in a worker.
void replace_ssh_server(RoleRequest& worker, const Field& container);

}  // namespace troupe
