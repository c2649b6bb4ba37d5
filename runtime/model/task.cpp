#include "runtime/model/task.hpp"

namespace troupe {

ReplicaStatus Replica::status() const {
  if (!process.exit) return process.started ? ReplicaStatus::Running : ReplicaStatus::Preparing;
  const Exit& exit = *process.exit;
  if (exit.kind == ExitKind::Lost) return ReplicaStatus::Lost;
  if (exit.stopped || exit.kind == ExitKind::NeverStarted) return ReplicaStatus::Stopped;
  return exit.code() == 0 ? ReplicaStatus::Succeeded : ReplicaStatus::Failed;
}

}  // namespace troupe
