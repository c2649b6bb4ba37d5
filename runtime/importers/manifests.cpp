#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

using Importer = void (*)(Draft&);

Importer importer_for(const Field& job) {
  const std::string kind = lower(job["kind"].raw());
  if (kind == "job") {
    const std::string group = job["apiVersion"].raw();
    return group.find("volcano") != std::string::npos ? import_volcano_job : import_batch_job;
  }
  const std::map<std::string, Importer> kinds{{"pytorchjob", import_pytorch_job},
                                              {"tfjob", import_tf_job},
                                              {"mpijob", import_mpi_job},
                                              {"rayjob", import_ray_job}};
  return kinds.contains(kind) ? kinds.at(kind) : nullptr;
}

void read_metadata(Draft& draft) {
  const Field metadata = draft.job["metadata"];
  draft.name = metadata["name"].word("name");
  std::string stem = metadata["generateName"].word("name");
  while (stem.ends_with('-')) stem.pop_back();
  draft.task.name = if_any(draft.name.empty() ? stem : draft.name);
  for (const Field& label : metadata["labels"].entries()) {
    if (label.key() == queue_label) {
      draft.set_queue(label);
    } else if (label.key() == "kueue.x-k8s.io/priority-class") {
      draft.set_priority(label);
    } else {
      draft.task.labels[label.key()] = label.word();
    }
  }
  // What a cluster writes into a job that it has run.
  for (const char* key :
       {"uid", "resourceVersion", "creationTimestamp", "generation", "selfLink", "managedFields"}) {
    metadata[key].take();
  }
  draft.job["status"].take();
  draft.job["apiVersion"].take();
}

}  // namespace

std::vector<Value> import_manifests(const std::vector<Value>& documents, Notes& notes) {
  Perusal reading{.notes = notes};
  std::vector<Field> neighbours;
  std::vector<Value> tasks;
  for (const Value& document : documents) {
    const Value* kind = document.find("kind");
    if (kind != nullptr && (kind->text == "ConfigMap" || kind->text == "Secret"))
      neighbours.emplace_back(document, reading);
  }
  for (const Value& document : documents) {
    Draft draft{.job = {document, reading}, .neighbours = neighbours, .notes = notes};
    if (document.find("kind") == nullptr) {
      tasks.push_back(document);
    } else if (const Importer import = importer_for(draft.job)) {
      read_metadata(draft);
      import(draft);
      tasks.push_back(assemble(draft));
    }
  }
  for (const Value& document : documents) {
    const Field other(document, reading);
    if (document.find("kind") == nullptr || importer_for(other) != nullptr || reading.seen[&document])
      continue;
    const std::string kind = other["kind"].raw();
    if (tasks.empty()) {
      other["kind"].fault(in_quotes(kind) +
                          " is no job that Troupe reads; it reads PyTorchJob, TFJob, MPIJob, RayJob and Job");
    } else {
      other["kind"].warn(text("{} is not created{}", in_quotes(kind),
                              kind.starts_with("PersistentVolume")
                                  ? "; an administrator adds a volume with `troupe volume add`"
                                  : ""));
    }
  }
  return tasks;
}

}  // namespace troupe
