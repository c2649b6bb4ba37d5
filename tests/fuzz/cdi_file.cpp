#include "runtime/formats/cdi_file.hpp"

#include "tests/fuzz/fuzz.hpp"

namespace troupe {

void fuzz(std::string_view input) {
  const auto file = read_cdi(input, "nvidia.yaml");
  if (!accepted(file)) return;
  for (const auto& [name, edits] : file->devices) {
    for (const CdiMount& mount : edits.mounts)
      require(!mount.path.empty() && !mount.host_path.empty(), "a mount has both ends", name);
  }
}

}  // namespace troupe
