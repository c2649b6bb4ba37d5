#pragma once

#include "runtime/machine/nvml.hpp"
#include "runtime/model/node.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// This machine's CPUs, memory and NVIDIA cards. `root` is where /proc and /dev are found.
Capacity detect_machine(const Path& root = "/");

// From NVIDIA's library, or else from the driver's own files.
std::vector<CardFacts> find_cards(const Path& root = "/");

// Of the file system that holds the folder.
Bytes disk_size(const Path& folder);

}  // namespace troupe
