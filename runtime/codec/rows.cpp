#include "runtime/codec/rows.hpp"

#include "runtime/codec/mapping.hpp"
#include "schemas/rows.capnp.h"

namespace troupe {
namespace {

using namespace mapping;

void put_row(schema::TaskRow::Builder out, const TaskRow& row) {
  out.setId(row.id.value);
  out.setName(view(row.name));
  out.setOwner(view(row.owner.value));
  if (!row.project.empty()) out.setProject(view(row.project));
  out.setPool(view(row.pool.value));
  if (!row.actual_pool.value.empty()) out.setActualPool(view(row.actual_pool.value));
  if (!row.spec.empty()) out.setSpec(view(row.spec));
  out.setStatus(static_cast<schema::Status>(row.status));
  out.setPriority(static_cast<schema::Priority>(row.priority));
  out.setType(static_cast<schema::WorkloadType>(row.type));
  out.setTaskClass(static_cast<schema::TaskClass>(row.task_class));
  out.setReplicas(row.replicas);
  out.setGpus(row.gpus.value);
  if (!row.labels.empty()) put(out.initLabels(count(row.labels)), row.labels);
  out.setCreatedAt(micros(row.created_at));
  out.setUpdatedAt(micros(row.updated_at));
  out.setStartedAt(micros(row.started_at));
  out.setFinishedAt(micros(row.finished_at));
  out.setReason(view(row.reason));
  out.setExitCode(row.exit_code.value_or(-1));
}

TaskRow get_row(schema::TaskRow::Reader in) {
  return {.id = {in.getId()},
          .name = get(in.getName()),
          .owner = {get(in.getOwner())},
          .project = get(in.getProject()),
          .pool = {get(in.getPool())},
          .actual_pool = {get(in.getActualPool())},
          .spec = get(in.getSpec()),
          .status = from_wire<Status>(in.getStatus()),
          .priority = from_wire<Priority>(in.getPriority()),
          .type = from_wire<WorkloadType>(in.getType()),
          .task_class = from_wire<TaskClass>(in.getTaskClass()),
          .replicas = in.getReplicas(),
          .gpus = {in.getGpus()},
          .labels = get(in.getLabels()),
          .created_at = time_at(in.getCreatedAt()),
          .updated_at = time_at(in.getUpdatedAt()),
          .started_at = if_set(time_at(in.getStartedAt())),
          .finished_at = if_set(time_at(in.getFinishedAt())),
          .reason = get(in.getReason()),
          .exit_code = in.getExitCode() == -1 ? std::nullopt : std::optional(in.getExitCode())};
}

// Of the first message, as far as the bytes tell yet.
std::size_t expected_size(std::string_view stream) {
  std::array<capnp::word, 32> prefix{};
  const std::size_t words = std::min(stream.size() / sizeof(capnp::word), prefix.size());
  std::ranges::copy(stream.substr(0, words * sizeof(capnp::word)),
                    kj::arrayPtr(prefix.data(), words).asChars().begin());
  return capnp::expectedSizeInWordsFromPrefix(kj::arrayPtr(prefix.data(), words)) * sizeof(capnp::word);
}

}  // namespace

std::string encode_rows(const std::vector<TaskRow>& rows) {
  capnp::MallocMessageBuilder message((32 * count(rows)) + 8);
  put_each(message.initRoot<schema::TaskRows>().initRows(count(rows)), rows, put_row);
  return flatten(message);
}

Result<std::vector<TaskRow>> take_rows(std::string& stream) {
  std::vector<TaskRow> rows;
  const auto read = [&](capnp::MessageReader& in) {
    const auto list = in.getRoot<schema::TaskRows>().getRows();
    rows.reserve(rows.size() + list.size());
    for (const auto row : list) rows.push_back(get_row(row));
  };
  for (std::size_t size = 0; (size = expected_size(stream)) <= stream.size(); stream.erase(0, size)) {
    if (const auto done = with_message(std::string_view(stream).substr(0, size), read); !done) {
      return failure(done.error());
    }
  }
  return rows;
}

}  // namespace troupe
