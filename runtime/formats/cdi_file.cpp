#include "runtime/formats/cdi_file.hpp"

#include "runtime/formats/forms.hpp"
#include "runtime/formats/yaml.hpp"

namespace troupe {

namespace {

const Value& part(const Value& parent, std::string_view key) {
  static const Value absent;
  const Value* found = parent.kind == Value::Kind::Map ? parent.find(key) : nullptr;
  return found != nullptr ? *found : absent;
}

template <class T>
T read_part(const Value& parent, std::string_view key) {
  return part(parent, key).is_null() ? T{} : from_value<T>(part(parent, key));
}

std::string required(const Value& parent, std::string_view key) {
  auto content = read_part<std::string>(parent, key);
  if (content.empty())
    parent.position.refuse("the key \"" + std::string(key) + "\" is missing; generate the file again");
  return content;
}

ContainerEdits read_edits(const Value& parent) {
  const Value& given = part(parent, "containerEdits");
  ContainerEdits edits{.env = read_part<Strings>(given, "env"),
                       .groups = read_part<std::vector<std::uint32_t>>(given, "additionalGids")};
  for (const Value& node : part(given, "deviceNodes").items) {
    const std::string path = required(node, "path");
    edits.mounts.push_back({.host_path = if_any(read_part<std::string>(node, "hostPath")).value_or(path),
                            .path = path,
                            .options = {"bind"}});
  }
  for (const Value& mount : part(given, "mounts").items) {
    edits.mounts.push_back({.host_path = required(mount, "hostPath"),
                            .path = required(mount, "containerPath"),
                            .type = read_part<std::string>(mount, "type"),
                            .options = read_part<Strings>(mount, "options")});
  }
  for (const Value& hook : part(given, "hooks").items) {
    edits.hooks.push_back({.stage = required(hook, "hookName"),
                           .path = required(hook, "path"),
                           .args = read_part<Strings>(hook, "args"),
                           .env = read_part<Strings>(hook, "env")});
  }
  return edits;
}

}  // namespace

void ContainerEdits::add(const ContainerEdits& more) {
  env.insert(env.end(), more.env.begin(), more.env.end());
  mounts.insert(mounts.end(), more.mounts.begin(), more.mounts.end());
  hooks.insert(hooks.end(), more.hooks.begin(), more.hooks.end());
  groups.insert(groups.end(), more.groups.begin(), more.groups.end());
}

Result<CdiFile> read_cdi(std::string_view content, const std::string& source) {
  return guarded([&] {
    CdiFile file;
    for (const Value& document : must(parse_documents(content, source))) {
      file.kind = lower(required(document, "kind"));
      file.common.add(read_edits(document));
      for (const Value& device : part(document, "devices").items)
        file.devices[required(device, "name")] = read_edits(device);
    }
    return file;
  });
}

}  // namespace troupe
