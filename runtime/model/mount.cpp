#include "runtime/model/mount.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {

std::string MountSource::path() const { return joined_path(joined_path(root, fence), folder); }

std::string Mount::label() const {
  return scratch ? "scratch " + name : text("{} {}{}{}", kind, name, version.empty() ? "" : ":", version);
}

bool Mount::is_for(const std::string& role) const {
  return only.empty() || std::ranges::count(only, role) != 0;
}

std::string joined_path(const std::string& folder, const std::string& below) {
  return folder.empty() || below.empty() || folder == "/" ? folder + below : folder + "/" + below;
}

std::optional<std::string> path_below(const std::string& folder, const std::string& path) {
  if (path == folder) return "";
  const std::string start = folder.empty() || folder == "/" ? folder : folder + "/";
  return path.starts_with(start) ? std::optional(path.substr(start.size())) : std::nullopt;
}

std::optional<std::string> tidy_path(std::string_view written) {
  Strings parts;
  for (const std::string& part : split(written, '/')) {
    if (part == "..") {
      if (parts.empty()) return std::nullopt;
      parts.pop_back();
    } else if (!part.empty() && part != ".") {
      parts.push_back(part);
    }
  }
  return (written.starts_with('/') ? "/" : "") + join(parts, "/");
}

bool is_system_folder(const std::string& path) {
  constexpr auto trees = name_list("/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/libx32",
                                   "/proc", "/run", "/sbin", "/sys", "/usr", "/var/run", "/.troupe");
  constexpr auto tops = name_list("/", "/tmp", "/var", "/var/lib", "/var/tmp");
  const auto holds = [&](std::string_view tree) { return path_below(std::string(tree), path).has_value(); };
  return std::ranges::count(tops, path) != 0 || std::ranges::any_of(trees, holds);
}

std::optional<std::string> outside_path(const std::vector<Mount>& mounts, const std::string& path) {
  std::optional<std::string> found;
  std::size_t depth = 0;
  for (const Mount& mount : mounts) {
    const auto rest = path_below(mount.path, path);
    if (!rest || mount.path.size() < depth) continue;
    depth = mount.path.size();
    found = mount.scratch ? std::nullopt : std::optional(joined_path(mount.source.path(), *rest));
  }
  return found;
}

}  // namespace troupe
