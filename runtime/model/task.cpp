#include "runtime/model/task.hpp"

namespace troupe {

ReplicaStatus Replica::status() const {
  if (!process.exit) return process.started ? ReplicaStatus::Running : ReplicaStatus::Preparing;
  const Exit& exit = *process.exit;
  if (exit.kind == ExitKind::Lost) return ReplicaStatus::Lost;
  if (exit.obstacle != Obstacle::None || exit.out_of_memory) return ReplicaStatus::Failed;
  if (exit.stopped || exit.kind == ExitKind::NeverStarted) return ReplicaStatus::Stopped;
  return exit.code() == 0 ? ReplicaStatus::Succeeded : ReplicaStatus::Failed;
}

std::uint32_t spent(const std::vector<Attempt>& attempts, AttemptKind kind) {
  std::uint32_t count = 0;
  for (std::size_t index = 0; index < attempts.size(); ++index) {
    if (index > 0 && attempts[index].kind == kind && !attempts[index - 1].excused) ++count;
    count -= std::min(count, attempts[index].earned);
  }
  return count;
}

}  // namespace troupe
