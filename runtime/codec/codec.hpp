#pragma once

#include <string>
#include <string_view>

#include "runtime/model/protocol.hpp"
#include "runtime/model/task.hpp"

// Plain structs to and from Cap'n Proto. Generated headers stay behind this one.
namespace troupe {

enum class ShimCommand : std::uint8_t { Stop };
constexpr auto names(ShimCommand /*tag*/) { return name_list("Stop"); }

// For TaskPlan, TaskState, Attempt, Replica, Event, Node, ClusterConfig; Desired, Report; and Launch,
// StartMarker, Exit, RunStatus (a shim's notice) and ShimCommand.
template <class T>
std::string encode(const T& value);

template <class T>
Result<T> decode(std::string_view bytes);

}  // namespace troupe
