#pragma once

#include <map>
#include <set>

#include "runtime/model/changes.hpp"
#include "runtime/model/claim.hpp"
#include "runtime/model/protocol.hpp"

// What a stored task asks of the other actors. It all follows from the records, so a restarted Task
// recovers by saying it again.
namespace troupe {

bool may_be_held(const Task& task);
bool wants_room(const Task& task);
bool needs_verdict(const Task& task);

// Of its time limit, when the live attempt started or the next one does.
std::optional<Duration> time_left(const Task& task);

// It waits in a fallback pool only while its own has made it wait, and holds room in one pool at most.
Standing standing_in(const PoolName& pool, const Task& task);
Claim claim_on(const PoolName& pool, const Task& task, Ticket ticket);

// The nodes whose assignment these changes may have altered.
std::set<NodeName> nodes_affected(const Task& task, const Changes& changes);

// A replica whose exit is on record is left out, which tells its node to forget it.
std::map<NodeName, Assignment> assignments_of(const Task& task, const std::set<NodeName>& nodes);

}  // namespace troupe
