#pragma once

#include <memory>

#include "runtime/base/quantity.hpp"
#include "runtime/ports/store.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

class DiskStore : public Store {
 public:
  // A consistent copy in a new folder. It blocks, and writes go on meanwhile.
  [[nodiscard]] virtual Result<> checkpoint(const Path& folder) = 0;
};

// Creates the store if the folder has none. Destroying it finishes the writes that are under way. A write
// counts only if `still_ours` holds before and after it.
Result<std::unique_ptr<DiskStore>> open_rocks_store(
    const Path& folder, std::function<bool()> still_ours = [] { return true; });

// Reads a store that no process has open, and changes none of its files. It is refused if it is corrupt;
// one of more than `checked` bytes is not read whole to find out. Null if the folder has none.
Result<std::unique_ptr<Snapshot>> inspect_rocks_store(const Path& folder, Bytes checked);

}  // namespace troupe
