#pragma once

#include "runtime/views/task_view.hpp"
#include "tools/cli/layout.hpp"

namespace troupe {

// The parts of `show` about images, mounts, ports and storage.

std::vector<std::pair<std::string, std::string>> describe_surroundings(const ConfigurationView& settings);

// Each is empty if no replica has anything to show.
std::string render_ports(const std::vector<ReplicaView>& replicas, const Style& style);
std::string render_storage(const std::vector<ReplicaView>& replicas, const Style& style);

}  // namespace troupe
