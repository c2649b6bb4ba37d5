#pragma once

#include <functional>

#include "runtime/model/catalog.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// Fills in the checksum and the files. Links are neither followed nor counted. It throws Failure, as may
// `go_on`, which is called before each file.
void sum_folder(const Path& folder, Lineage& lineage, const std::function<void()>& go_on);

}  // namespace troupe
