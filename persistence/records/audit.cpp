#include "persistence/records/audit.hpp"

#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"

namespace troupe {

std::string place_of(Time time) { return keys::moment(time); }

std::string place_of(const AuditEntry& entry) { return place_of(entry.time) + keys::number(entry.serial); }

void write_trail(Batch& batch, const Trail& trail) {
  if (trail) batch.push_back({.key = keys::audit + place_of(*trail), .value = encode(*trail)});
}

void scan_audit(const Snapshot& snapshot, const std::string& before, const std::string& from,
                const std::function<bool(const AuditEntry&)>& visit) {
  snapshot.scan(
      {.prefix = keys::audit, .from = keys::audit + from, .backwards = true, .before = keys::audit + before},
      [&](std::string_view key, std::string_view bytes) {
        return visit(decode_record<AuditEntry>(key, bytes));
      });
}

Batch expire_audit(const Snapshot& snapshot, Time before, std::size_t most) {
  Batch batch;
  snapshot.scan({.prefix = keys::audit, .before = keys::audit + place_of(before)},
                [&](std::string_view key, std::string_view /*value*/) {
                  batch.push_back({.key = std::string(key)});
                  return batch.size() < most;
                });
  return batch;
}

}  // namespace troupe
