#include "runtime/formats/task_surroundings.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/model/image.hpp"

namespace troupe {

namespace {

std::string read_image(const std::string& written, const Value& document, const SubmitContext& context) {
  auto image = parse_image(written);
  if (!image) refuse_at(document, "image", image.error().message);
  if (image->kind != ImageName::Kind::Registry) image->place = resolve_path(image->place, context);
  if (image->kind != ImageName::Kind::Registry && image->place.find(':') != std::string::npos) {
    refuse_at(document, "image", "the path of an image cannot hold a colon; move it");
  }
  return image->written();
}

Mount read_mount(const MountRequest& request, const Place& place) {
  const std::array sources{request.volume, request.dataset, request.model, request.scratch};
  const auto given = [](const auto& each) { return each.has_value(); };
  if (std::ranges::count_if(sources, given) != 1)
    place.refuse("give it exactly one of volume, dataset, model and scratch");
  const auto* source = std::ranges::find_if(sources, given);
  const Strings parts = split(trim(source->value_or("")), ':');
  if (parts.size() > 2) place.refuse("write NAME or NAME:VERSION");
  for (const std::string& part : parts) place.accept(check_identifier(part));
  Mount mount{
      .kind = request.scratch ? SourceKind::Volume : static_cast<SourceKind>(source - sources.begin()),
      .name = parts.front(),
      .version = parts.size() == 2 ? parts.back() : "",
      .subpath = tidy_path(request.subpath.value_or("")).value_or(""),
      .path = tidy_path(request.path).value_or("/"),
      .access = request.scratch ? request.access.value_or(Access::Write) : request.access,
      .source = {.create = !request.scratch && request.access == Access::Write},
      .scratch = request.scratch.has_value(),
      .only = request.only.each};
  if (is_system_folder(mount.path)) {
    place.refuse(
        text("{} is a system directory, which a mount may not cover; choose another path, such as /data",
             printable(mount.path)));
  }
  return mount;
}

// Outer ones first, so that none hides another.
std::vector<Mount> read_mounts(const TaskRequest& request, const Value& document) {
  std::vector<Mount> mounts;
  const Place root{.value = document};
  for (const MountRequest& each : request.mounts) {
    const Place list = root.child(*document.find("mounts"));
    const Place place = list.child(list.value.items.at(mounts.size()));
    Mount mount = read_mount(each, place);
    const auto clashes = [&](const Mount& other) {
      const auto has_it = [&](const std::string& role) { return other.is_for(role); };
      return other.path == mount.path && (mount.only.empty() || std::ranges::any_of(mount.only, has_it));
    };
    if (std::ranges::any_of(mounts, clashes)) {
      place.refuse(text("two mounts have the path {}; change one", printable(mount.path)));
    }
    mounts.push_back(std::move(mount));
  }
  std::ranges::stable_sort(mounts, {}, &Mount::path);
  return mounts;
}

// Its name. It may be given by its number, and left out if there is only one.
std::string read_port(const std::optional<std::string>& given, const TaskRequest& request,
                      const Value& document, std::string_view key) {
  for (const auto& [name, number] : request.ports) {
    if (given ? given == name || (number != 0 && given == std::to_string(number)) : request.ports.size() == 1)
      return name;
  }
  refuse_at(document, key,
            "its port must be one of `ports`; add one, such as `ports: {http: 0}`, and name it here");
}

void check_http_path(const std::optional<std::string>& path, const Value& document, std::string_view key) {
  const auto plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (path && (!path->starts_with('/') || !std::ranges::all_of(*path, plain))) {
    refuse_at(document, key,
              "its path must start with /, and have spaces and other special characters percent-encoded");
  }
}

HealthCheck read_health_check(const HealthCheckRequest& given, const TaskRequest& request,
                              const Value& document) {
  HealthCheck check{.port = given.port.value_or(""),
                    .path = given.path.value_or(""),
                    .command = given.command.value_or(Command{})};
  check.timeout = given.timeout.value_or(check.timeout);
  const auto refuse = [&](std::string_view problem) { refuse_at(document, "health_check", problem); };
  if (given.command) {
    if (given.port || given.path) refuse("give it a command, or a port and a path, but not both");
    return check;
  }
  check.port = read_port(given.port, request, document, "health_check");
  check_http_path(given.path, document, "health_check");
  return check;
}

StringMap read_files(const TaskRequest& request, const std::vector<Mount>& mounts, const Value& document) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20U;
  StringMap files;
  std::size_t bytes = 0;
  const auto refuse = [&](const std::string& problem) { refuse_at(document, "files", problem); };
  for (const auto& [written, content] : request.files) {
    const std::string path = tidy_path(written).value_or("/");
    if (!request.image) refuse("they are created inside an image, and the task has none; use `upload`");
    if (outside_path(mounts, path))
      refuse(text("{} would be written to a volume; choose another path", printable(path)));
    bytes += content.size();
    if (bytes > most_bytes) refuse("they are over the limit of 1 MiB in all; use `upload`");
    files[path] = content;
  }
  return files;
}

// Of a role or an init step.
template <class Request>
Variation read_variation(Request& own, const TaskRequest& task, const Value& document,
                         const SubmitContext& context) {
  if (own.image && !task.image) refuse_at(document, "roles", "a role has an image; give the task one too");
  if (own.image) own.image = read_image(*own.image, document, context);
  if (own.workdir) own.workdir = resolve_folder(*own.workdir, task, context);
  for (const std::string& secret : task.secrets.each) {
    if (own.env.contains(secret))
      refuse_at(document, "secrets", secret + " is in `env` too; leave one of them out");
  }
  return {.image = own.image == task.image ? "" : own.image.value_or(""),
          .args = own.args,
          .workdir = own.workdir.value_or(""),
          .env = own.env};
}

void check_args(const Command& command, const Strings& args, const TaskRequest& task, const Value& document) {
  if (args.empty() || task.type == WorkloadType::Slurm || (command.empty() && task.image)) return;
  refuse_at(document, "args",
            "args are for an image's entry point; put them in `command`, or leave that out");
}

std::vector<InitStep> read_init(std::vector<InitRequest>& requests, const TaskRequest& task,
                                const Value& document, const SubmitContext& context) {
  std::vector<InitStep> steps;
  for (InitRequest& each : requests) {
    if (!task.image)
      refuse_at(document, "init", "init steps are containers, and the task has no image; give it one");
    InitStep& step = steps.emplace_back(InitStep{.name = each.name,
                                                 .command = each.command.value_or(Command{}),
                                                 .own = read_variation(each, task, document, context)});
    // Its replica's may be its role's own.
    step.own.image = each.image.value_or("");
    check_args(step.command, step.own.args, task, document);
  }
  return steps;
}

}  // namespace

void read_variations(TaskPlan& plan, TaskRequest& request, const Value& document,
                     const SubmitContext& context) {
  const std::vector<InitStep> shared = read_init(request.init, request, document, context);
  std::set<std::string> names;
  for (std::size_t place = 0; place < plan.roles.size(); ++place) {
    Role& role = plan.roles[place];
    RoleRequest none;
    RoleRequest& own = request.roles.empty() ? none : request.roles[place].second;
    role.own = read_variation(own, request, document, context);
    if (own.args.empty() && !own.command) role.own.args = request.args;
    check_args(role.command, role.own.args, request, document);
    role.init = own.init.empty() ? shared : read_init(own.init, request, document, context);
    names.insert(role.name);
    for (const InitStep& step : role.init) names.insert(step.name);
  }
  if (plan.type == WorkloadType::Ray) names.insert({"head", "submitter"});
  for (const Mount& mount : plan.surroundings.mounts) {
    const auto unknown =
        std::ranges::find_if(mount.only, [&](const std::string& name) { return !names.contains(name); });
    if (unknown == mount.only.end()) continue;
    refuse_at(document, "mounts",
              text("{} is only for {}, which is no role and no init step", mount.label(), *unknown));
  }
}

std::string resolve_folder(const std::string& written, const TaskRequest& request,
                           const SubmitContext& context) {
  const bool outside = !request.image && (!request.upload || written.starts_with('~'));
  return outside ? resolve_path(written, context) : tidy_path(written).value_or(written);
}

void refuse_at(const Value& document, std::string_view key, std::string_view problem) {
  const Place root{.value = document};
  const Value* item = document.find(key);
  (item != nullptr ? root.child(*item) : root).refuse(problem);
}

std::string resolve_path(const std::string& written, const SubmitContext& context) {
  using Path = std::filesystem::path;
  const bool in_home = written == "~" || written.starts_with("~/");
  Path path;
  // `..` stays: after a symbolic link, only the file system knows where it leads.
  for (const Path& part : in_home ? Path(context.home + written.substr(1)) : Path(context.folder) / written) {
    if (!part.empty() && part != ".") path /= part;
  }
  return path;
}

MetricsPage read_page(const MetricsPageRequest& given, const TaskRequest& request, const Value& document) {
  check_http_path(given.path, document, "metrics");
  return {.port = read_port(given.port, request, document, "metrics"),
          .path = given.path.value_or(MetricsPage{}.path),
          .requests = given.requests.value_or(""),
          .errors = given.errors.value_or(""),
          .latency = given.latency.value_or("")};
}

Surroundings read_surroundings(TaskRequest& request, const Value& document, const SubmitContext& context) {
  Surroundings around{.mounts = read_mounts(request, document)};
  if (request.image) request.image = around.image = read_image(*request.image, document, context);
  around.files = read_files(request, around.mounts, document);
  if (request.upload) {
    if (!request.upload->starts_with(upload_prefix)) request.upload = resolve_path(*request.upload, context);
    around.upload = *request.upload;
  }
  for (const std::string& name : std::set(request.secrets.each.begin(), request.secrets.each.end())) {
    if (request.env.contains(name))
      refuse_at(document, "secrets", name + " is in `env` too; leave one of them out");
    around.secrets.push_back(name);
    // Or its value would be stored in the clear.
    request.inherited_env.erase(name);
  }
  std::set<std::string> variables;
  std::set<std::uint16_t> numbers;
  for (const auto& [name, port] : request.ports) {
    if (!variables.insert(port_variable(name)).second || (port != 0 && !numbers.insert(port).second)) {
      refuse_at(document, "ports",
                text("{} has the number or the variable of another port; change one", name));
    }
    around.ports[name] = {port};
  }
  if (request.health_check) {
    // An empty mapping would not be sent.
    request.health_check->port =
        if_any(around.health_check.emplace(read_health_check(*request.health_check, request, document)).port);
  }
  return around;
}

}  // namespace troupe
