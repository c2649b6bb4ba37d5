#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

void add_files(Draft& draft, const Field& source, const Field& config_map, const Field& mount,
               const MountRequest& at) {
  StringMap paths;
  for (const Field& item : source["items"].list()) paths[item["key"].raw()] = item["path"].raw();
  if (config_map["binaryData"])
    config_map["binaryData"].fault("only text files can be carried; put these on a volume");
  for (const Field& file : config_map["data"].entries()) {
    if (!paths.empty() && !paths.contains(file.key())) continue;
    const std::string name = paths.empty() ? file.key() : paths.at(file.key());
    if (at.subpath.value_or(name) != name) continue;
    const auto [known, fresh] =
        draft.task.files.emplace(at.subpath ? at.path : joined_path(at.path, name), file.raw());
    if (known->second != file.raw())
      mount.fault(text("two containers have different files at {}; move one", printable(known->first)));
  }
}

// What the cluster would provide, an administrator provides as a volume.
std::optional<std::string> stand_in_for(const Field& volume, const Field& mount, const std::string& path) {
  std::string name = volume["name"].word();
  if (is_system_folder(path) || path.ends_with("/.ssh")) {
    mount.warn(text("not mounted: {} stays as the image and the node have it", printable(path)));
    return std::nullopt;
  }
  const std::string folder = (volume["hostPath"]["path"] | volume["nfs"]["path"]).word();
  volume.warn(text(
      "only Troupe's volumes are mounted, so it needs one of this name: `troupe volume add {} --path {}`",
      printable(name), folder.empty() ? "FOLDER" : printable(folder)));
  return name;
}

void read_mount(Draft& draft, const Field& volume, const Field& mount, const std::string& owner) {
  MountRequest request{.subpath = if_any(mount["subPath"].word()),
                       .path = tidy_path("/" + mount["mountPath"].word()).value_or("/"),
                       .only = {{owner}}};
  const Field claim = volume["persistentVolumeClaim"];
  const Value* whole = volume.take();
  if (mount["subPathExpr"]) mount["subPathExpr"].fault("a mount is the same for all replicas; use subPath");
  const bool read_only = mount["readOnly"].is_true() || claim["readOnly"].is_true();
  const auto config_map = draft.neighbour("ConfigMap", volume["configMap"]["name"].word());
  if (config_map) {
    add_files(draft, volume["configMap"], *config_map, mount, request);
  } else if (claim) {
    request.volume = claim["claimName"].word();
    if (is_system_folder(request.path))
      mount["mountPath"].fault("a volume may not cover a system directory; choose another path");
  } else if (whole->find("emptyDir") != nullptr || volume["ephemeral"] || whole->items.size() == 1) {
    // Every container has a large /dev/shm and a /tmp of its own.
    if (!is_system_folder(request.path)) request.scratch = volume["name"].word();
    if (!request.scratch && request.path != "/dev/shm" && request.path != "/tmp")
      mount.warn("not mounted: it is a system directory");
  } else {
    request.volume = stand_in_for(volume, mount, request.path);
  }
  if (request.volume && read_only) request.access = Access::Read;
  if (request.volume || request.scratch) draft.task.mounts.push_back(std::move(request));
}

}  // namespace

void read_volumes(Draft& draft, const Field& pod, const Field& container, const std::string& owner) {
  const std::vector<Field> volumes = pod["volumes"].list();
  for (const Field& volume : volumes) volume.take();
  for (const Field& mount : container["volumeMounts"].list()) {
    const std::string name = mount["name"].word();
    const auto volume =
        std::ranges::find_if(volumes, [&](const Field& each) { return each["name"].raw() == name; });
    if (volume != volumes.end()) {
      read_mount(draft, *volume, mount, owner);
    } else if (!name.empty()) {
      mount.fault(text("the pod has no volume {}; add it to `volumes`", in_quotes(name)));
    }
  }
}

}  // namespace troupe
