#include "runtime/model/audit.hpp"

#include "runtime/codec/mapping.hpp"
#include "schemas/audit.capnp.h"

namespace troupe {

namespace mapping {

static void put(schema::AuditEntry::Builder out, const AuditEntry& entry) {
  out.setTime(micros(entry.time));
  out.setSerial(entry.serial);
  out.setUser(view(entry.user.value));
  out.setOrigin(view(entry.origin));
  out.setAction(view(entry.action));
  out.setSubject(view(entry.subject));
  auto tasks = out.initTasks(count(entry.tasks));
  for (unsigned index = 0; index < tasks.size(); ++index) tasks.set(index, entry.tasks[index].value);
  out.setDetails(view(entry.details));
  out.setResult(view(entry.result));
  out.setMessage(view(entry.message));
}

static AuditEntry get(schema::AuditEntry::Reader in) {
  return {.time = time_at(in.getTime()),
          .serial = in.getSerial(),
          .user = {get(in.getUser())},
          .origin = get(in.getOrigin()),
          .action = get(in.getAction()),
          .subject = get(in.getSubject()),
          .tasks = get_each(in.getTasks(), [](std::uint64_t id) { return TaskId{id}; }),
          .details = get(in.getDetails()),
          .result = get(in.getResult()),
          .message = get(in.getMessage())};
}

}  // namespace mapping

TROUPE_CODEC(AuditEntry, AuditEntry)

}  // namespace troupe
