#include "tools/cli/show_surroundings.hpp"

#include "runtime/base/format.hpp"
#include "tools/cli/output.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_rows = 32;

std::string describe(const HealthCheckView& check) {
  std::string how = check.path ? text("GET {} on port {}", *check.path, or_unknown(check.port))
                               : "a connection to port " + or_unknown(check.port);
  if (check.command)
    how = check.command->argv.empty() ? check.command->script : shell_words(check.command->argv);
  return text("{}; it may fail for {}", how, check.timeout);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_surroundings(const ConfigurationView& settings) {
  std::vector<std::pair<std::string, std::string>> fields{
      {"Image", settings.image.value_or("")},
      {"Digest", settings.image_digest.value_or("")},
      {"Upload", settings.upload ? "sha256:" + *settings.upload : ""}};
  for (const MountView& mount : settings.mounts) {
    const std::string source =
        joined_path(mount.name + (mount.version ? ":" + *mount.version : ""), mount.subpath.value_or(""));
    fields.emplace_back(
        &mount == settings.mounts.data() ? "Mounts" : "",
        text("{} is {} {} ({}){}", mount.path, mount.scratch ? "scratch" : name_of(mount.kind), source,
             or_unknown(mount.access), mount.only.empty() ? "" : ", only for " + join(mount.only, ", ")));
  }
  fields.insert(fields.end(),
                {{"Files", abridged(settings.files, 8)},
                 {"Secrets", join(settings.secrets, ", ")},
                 {"Health check", settings.health_check ? describe(*settings.health_check) : ""},
                 {"Metrics page", settings.metrics.value_or("")},
                 {"Debug hold", settings.debug_hold ? to_text(*settings.debug_hold) : ""}});
  return fields;
}

std::string render_ports(const std::vector<ReplicaView>& replicas, const Style& style) {
  std::vector<Strings> rows;
  for (const ReplicaView& replica : replicas) {
    Strings ports;
    for (const auto& [name, port] : replica.ports)
      ports.push_back(text("{} at {}:{}", name, or_unknown(replica.address), port));
    if ((ports.empty() && replica.restarts == 0) || rows.size() == most_rows) continue;
    rows.push_back({text("{}", replica.index), std::to_string(replica.restarts), join(ports, ", ")});
  }
  return rows.empty()
             ? ""
             : render_table(
                   {{.title = "REPLICA"}, {.title = "RESTARTS"}, {.title = "PORTS", .elastic = true}},
                   std::move(rows), style);
}

std::string render_storage(const std::vector<ReplicaView>& replicas, const Style& style) {
  std::vector<Strings> rows;
  for (const ReplicaView& replica : replicas) {
    const auto& storage = replica.storage;
    if (!storage || rows.size() >= (storage->level == DiskLevel::Normal ? most_rows : 2 * most_rows))
      continue;
    rows.push_back({text("{}", replica.index), to_text(storage->used),
                    storage->quota ? to_text(*storage->quota) : "none", text("{}", storage->level),
                    text("{}", storage->node_level), to_text(storage->node_free),
                    text("{} ago", Duration{std::chrono::ceil<std::chrono::seconds>(storage->age)})});
  }
  if (rows.empty()) return "";
  return render_table({{.title = "REPLICA"},
                       {.title = "STORAGE"},
                       {.title = "QUOTA"},
                       {.title = "LEVEL"},
                       {.title = "NODE DISK", .dispensable = 1},
                       {.title = "WRITABLE", .dispensable = 2},
                       {.title = "READ"}},
                      std::move(rows), style);
}

}  // namespace troupe
