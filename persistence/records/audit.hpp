#pragma once

#include "runtime/model/audit.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

void write_trail(Batch& batch, const Trail& trail);

// Its place in the log, for `scan_audit`.
std::string place_of(const AuditEntry& entry);
std::string place_of(Time time);

// Newest first, from just before the one place down to the other, until `visit` returns false.
void scan_audit(const Snapshot& snapshot, const std::string& before, const std::string& from,
                const std::function<bool(const AuditEntry&)>& visit);

// Deletes up to `most` of those from before that time.
Batch expire_audit(const Snapshot& snapshot, Time before, std::size_t most);

}  // namespace troupe
