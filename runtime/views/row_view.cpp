#include "runtime/views/row_view.hpp"

#include "runtime/base/format.hpp"

namespace troupe {

TaskRow task_row_of(TaskView task) {
  Gpus gpus;
  for (const auto& [name, role] : task.roles) gpus += role.resources.gpus * role.replicas;
  if (const auto& array = task.array) {
    task.name += text("[{}]", array->index ? text("{}", *array->index) : array->range);
  }
  return {.id = task.id,
          .name = std::move(task.name),
          .owner = std::move(task.owner),
          .project = task.project.value_or(""),
          .pool = std::move(task.pool),
          .actual_pool = task.actual_pool.value_or(PoolName{}),
          .spec = task.spec.value_or(""),
          .status = task.status,
          .priority = task.priority,
          .type = task.type,
          .task_class = task.task_class,
          .replicas = task.replica_count,
          .gpus = gpus,
          .labels = std::move(task.labels),
          .created_at = task.created_at,
          .updated_at = task.updated_at,
          .started_at = task.started_at,
          .finished_at = task.finished_at,
          .reason = std::move(task.reason).value_or(""),
          .exit_code = task.exit_code};
}

}  // namespace troupe
