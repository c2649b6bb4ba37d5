#include "runtime/images/cdi.hpp"

#include <cstdlib>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/model/obstacle.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

namespace {

// A later one outranks an earlier one.
std::vector<CdiFile> read_files(const std::string& folders, std::string& complaint) {
  std::vector<CdiFile> files;
  for (const std::string& folder : split(folders, ':')) {
    std::error_code absent;
    for (const Path& path : std::set<Path>(std::filesystem::directory_iterator(folder, absent), {})) {
      if (path.extension() != ".json" && path.extension() != ".yaml") continue;
      auto file = read_file(path, DocumentLimits{}.bytes + 1).and_then([&](const std::string& content) {
        return read_cdi(content, path);
      });
      if (!file) complaint = "; " + file.error().message;
      if (file && file->kind == "nvidia.com/gpu") files.push_back(std::move(*file));
    }
  }
  return files;
}

}  // namespace

ContainerEdits edits_for_cards(const std::vector<std::pair<GpuId, std::string>>& cards) {
  ContainerEdits edits;
  if (cards.empty()) return edits;
  const char* given = secure_getenv("TROUPE_CDI_PATH");
  const std::string folders = given != nullptr ? given : "/etc/cdi:/var/run/cdi";
  std::string complaint;
  const std::vector<CdiFile> files = read_files(folders, complaint);
  std::set<const CdiFile*> used;
  for (const auto& [id, uuid] : cards) {
    const CdiFile* source = nullptr;
    std::string name;
    for (const std::string& candidate : {text("{}", id), uuid}) {
      for (const CdiFile& file : files) {
        if (!file.devices.contains(candidate)) continue;
        source = &file;
        name = candidate;
      }
    }
    if (source == nullptr) {
      throw Obstructed(Obstacle::CdiMissing,
                       text("no CDI file in {} has nvidia.com/gpu={}{}", folders, id, complaint));
    }
    if (used.insert(source).second) {
      edits.add(source->common);
    }
    edits.add(source->devices.at(name));
  }
  return edits;
}

}  // namespace troupe
