#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"
#include "tools/client/client.hpp"

namespace troupe {

namespace {

std::string path_of(const std::string& name) { return "/volumes/" + path_part(name); }

std::string grants_of(const FolderView& folder) {
  Strings grants;
  for (const auto& [user, access] : folder.access) grants.push_back(text("{}={}", user, access));
  for (const auto& [project, access] : folder.projects)
    grants.push_back(text("project {}={}", project, access));
  return join(grants, ", ");
}

std::string render(const VolumeView& volume) {
  const Style style = Style::of_stdout();
  const bool open = grants_of(volume).empty() && volume.your_access;
  std::string out = render_fields(
      {{"Volume", volume.name + (volume.from_file ? ", of the cluster file" : "")},
       {"Path", volume.path},
       {"Access", open ? "everyone" : grants_of(volume)},
       {"Yours", volume.your_access ? text("{}", *volume.your_access) : "none on the whole"},
       {"Used", or_unknown(volume.used)},
       {"Quota", volume.quota ? to_text(*volume.quota) : "none"},
       {"Capacity", volume.capacity
                        ? text("{}, of which {} is free", *volume.capacity, or_unknown(volume.free))
                        : unknown}},
      style);
  std::vector<Strings> rows;
  rows.reserve(volume.directories.size());
  for (const FolderView& each : volume.directories) {
    rows.push_back({each.path, or_unknown(each.your_access), or_unknown(each.used), or_unknown(each.quota),
                    grants_of(each)});
  }
  if (rows.empty()) return out;
  return out + "\n" +
         render_table({{.title = "DIRECTORY"},
                       {.title = "YOURS"},
                       {.title = "USED"},
                       {.title = "QUOTA"},
                       {.title = "ACCESS", .elastic = true}},
                      std::move(rows), style);
}

int print_volume(const Arguments& arguments, Client& client) {
  const Value reply = client.get(path_of(arguments.operands.front()));
  const auto volume = from_value<VolumeView>(reply);
  arguments.json() ? print_json(reply) : print(render(volume));
  if (arguments.has("--path") && !volume.capacity) {
    note(
        text("troupe: warning: the controller cannot see {}; tasks that mount it fail unless their nodes can",
             volume.path));
  }
  return 0;
}

void change_grants(std::map<std::string, Access>& grants, const Arguments& arguments,
                   const std::string& option) {
  for (const std::string& grant : split(join(arguments.all(option), ","), ',')) {
    if (trim(grant).empty()) continue;
    const Strings parts = split(trim(grant), '=');
    if (parts.size() != 2) {
      option_value(option, "")
          .position.refuse(in_quotes(grant) + " is no grant; write NAME=r, NAME=rw or NAME=none");
    }
    if (lower(parts[1]) != "none") {
      grants[parts[0]] = from_value<Access>(option_value(option, parts[1]));
    } else if (grants.erase(parts[0]) == 0 || grants.contains("*")) {
      throw Failure(Fault::Conflict, text("{}: `none` takes back a grant, and denies nothing; to keep {} "
                                          "out, list those who may use the volume, and not *",
                                          option, in_quotes(parts[0])));
    }
  }
}

// The options are for the volume, or with --directory for that part of it.
Value changed(Volume volume, const Arguments& arguments) {
  if (const auto path = arguments.get<std::string>("--path", {.check = check_filled}))
    volume.path = std::filesystem::absolute(*path).lexically_normal();
  FolderRules* rules = &volume;
  if (const auto given = arguments.get<std::string>("--directory", {.check = check_subpath})) {
    const std::string path = tidy_path(*given).value_or("");
    const auto known = std::ranges::find(volume.directories, path, &VolumeDirectory::path);
    rules = known != volume.directories.end() ? &*known
                                              : &volume.directories.emplace_back(VolumeDirectory{{}, path});
  }
  change_grants(rules->users, arguments, "--access");
  change_grants(rules->projects, arguments, "--projects");
  if (arguments.has("--quota")) {
    rules->quota = lower(arguments.value("--quota").text) == "none"
                       ? std::nullopt
                       : arguments.get<Bytes>("--quota", {.least = 1});
  }
  std::erase_if(volume.directories, [](const FolderRules& each) { return each == FolderRules{}; });
  Value document = to_value(volume);
  for (const char* cleared : {"access", "projects", "quota", "directories"}) document.at(cleared);
  return document;
}

int add(const Arguments& arguments) {
  if (!arguments.has("--path"))
    throw Failure(Fault::Invalid, "--path is needed: the folder, which is at the same path on all nodes");
  const std::string& name = arguments.operands.front();
  must(check_identifier(name));
  Client client(arguments.endpoint());
  client.post("/volumes", changed({{}, name}, arguments));
  return print_volume(arguments, client);
}

int edit(const Arguments& arguments) {
  if (arguments.document({"path", "access", "projects", "quota"}).items.empty())
    throw Failure(Fault::Invalid, "there is nothing to change; see --help");
  Client client(arguments.endpoint());
  const auto view = from_value<VolumeView>(client.get(path_of(arguments.operands.front())));
  const auto rules_of = [](const FolderView& folder) {
    return FolderRules{.users = folder.access, .projects = folder.projects, .quota = folder.quota};
  };
  Volume volume{rules_of(view), view.name, view.path};
  for (const FolderView& each : view.directories) volume.directories.push_back({rules_of(each), each.path});
  client.post(path_of(view.name), changed(std::move(volume), arguments));
  return print_volume(arguments, client);
}

int show(const Arguments& arguments) {
  Client client(arguments.endpoint());
  return print_volume(arguments, client);
}

int ls(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get("/volumes");
  std::vector<Strings> rows;
  for (const VolumeView& volume : from_value<std::vector<VolumeView>>(reply)) {
    rows.push_back({volume.name, volume.path, or_unknown(volume.your_access), or_unknown(volume.quota),
                    std::to_string(volume.directories.size())});
  }
  print_listing(arguments, reply,
                {{.title = "NAME"},
                 {.title = "PATH", .elastic = true},
                 {.title = "YOURS"},
                 {.title = "QUOTA"},
                 {.title = "DIRECTORIES", .dispensable = 1}},
                std::move(rows),
                "There is no volume for you. An administrator adds one with `troupe volume add`.");
  return 0;
}

}  // namespace

std::vector<CliCommand> volume_commands() {
  const Option name{"NAME", nullptr, "The volume's name"};
  const std::vector<Option> keys{
      {"--path", "DIR", "Its folder, at the same path on all nodes"},
      {"--access", "U=A,…", "Users' grants: r, rw or none; * is everyone (default: everyone may write)"},
      {"--projects", "P=A,…", "Grants for the members of projects"},
      {"--quota", "SIZE", "The most that it may hold, or none"},
      {"--directory", "DIR", "Those three are for this part of it"}};
  return {{.name = "volume ls",
           .summary = "List the volumes that you may use",
           .example = "troupe volume ls",
           .run = ls},
          {.name = "volume show",
           .summary = "Show a volume's grants, capacity and use",
           .operands = Operands::One,
           .operand = name,
           .example = "troupe volume show ckpt",
           .run = show},
          {.name = "volume add",
           .summary = "Let tasks mount a shared folder",
           .operands = Operands::One,
           .operand = name,
           .options = keys,
           .example = "troupe volume add ckpt --path /mnt/ckpt --access ana=rw,bo=r --quota 2Ti",
           .run = add},
          {.name = "volume edit",
           .summary = "Change a volume, or a directory of it",
           .operands = Operands::One,
           .operand = name,
           .options = keys,
           .example = "troupe volume edit ckpt --directory bo --access bo=rw --quota 100Gi",
           .run = edit},
          {.name = "volume rm",
           .summary = "Forget volumes; their files stay",
           .operands = Operands::Several,
           .operand = name,
           .example = "troupe volume rm ckpt",
           .run = [](const Arguments& arguments) {
             return remove_each(arguments, "/volumes/", "Volume", "is forgotten; its files stay");
           }}};
}

}  // namespace troupe
