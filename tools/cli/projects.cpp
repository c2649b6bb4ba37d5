#include "runtime/base/format.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/cli/outcomes.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

std::vector<UserName> users_of(const Arguments& arguments, const std::string& option) {
  std::vector<UserName> users;
  for (const std::string& name : arguments.listed(option)) users.push_back({name});
  return users;
}

std::string listed(const std::vector<UserName>& users) {
  Strings words;
  for (const UserName& user : users) words.push_back(user.value);
  return join(words, ", ");
}

std::string members_of(const ProjectView& project) {
  return project.members.empty() && project.admins.empty() ? "anyone" : listed(project.members);
}

std::string path_of(const Arguments& arguments) {
  return "/projects/" + path_part(arguments.operands.front());
}

int print_project(const Arguments& arguments, const Value& reply) {
  const auto project = from_value<ProjectView>(reply);
  arguments.json()
      ? print_json(reply)
      : print(render_fields({{"Project", project.name + (project.from_file ? ", of the cluster file" : "")},
                             {"Admins", listed(project.admins)},
                             {"Members", members_of(project)}},
                            Style::of_stdout()));
  return 0;
}

int ls(const Arguments& arguments) {
  const Value reply = Client(arguments.endpoint()).get("/projects");
  std::vector<Strings> rows;
  for (const ProjectView& project : from_value<std::vector<ProjectView>>(reply))
    rows.push_back({project.name, listed(project.admins), members_of(project)});
  print_listing(
      arguments, reply,
      {{.title = "NAME"}, {.title = "ADMINS", .elastic = true}, {.title = "MEMBERS", .elastic = true}},
      std::move(rows), "You are in no project. An administrator adds one with `troupe project add`.");
  return 0;
}

int add(const Arguments& arguments) {
  must(check_identifier(arguments.operands.front()));
  const Project project{.name = arguments.operands.front(),
                        .members = users_of(arguments, "--members"),
                        .admins = users_of(arguments, "--admins")};
  return print_project(arguments, Client(arguments.endpoint()).post("/projects", to_value(project)));
}

int edit(const Arguments& arguments) {
  const Value update = to_value(ProjectUpdate{.add = users_of(arguments, "--members"),
                                              .add_admins = users_of(arguments, "--admins"),
                                              .remove = users_of(arguments, "--remove")});
  if (update.items.empty())
    throw Failure(Fault::Invalid, "there is nothing to change; give --members, --admins or --remove");
  return print_project(arguments, Client(arguments.endpoint()).post(path_of(arguments), update));
}

}  // namespace

std::vector<CliCommand> project_commands() {
  const Option name{"NAME", nullptr, "The project's name"};
  const Option members{"--members", "U,V", "Users to make plain members"};
  const Option admins{"--admins", "U,V", "Users to make its administrators"};
  return {{.name = "project ls", .summary = "List your projects", .example = "troupe project ls", .run = ls},
          {.name = "project show",
           .summary = "Show a project's members",
           .operands = Operands::One,
           .operand = name,
           .example = "troupe project show nlp",
           .run =
               [](const Arguments& arguments) {
                 return print_project(arguments, Client(arguments.endpoint()).get(path_of(arguments)));
               }},
          {.name = "project add",
           .summary = "Add a project",
           .operands = Operands::One,
           .operand = name,
           .options = {members, admins},
           .example = "troupe project add nlp --members ana,bo --admins cy",
           .run = add},
          {.name = "project edit",
           .summary = "Add and remove members",
           .operands = Operands::One,
           .operand = name,
           .options = {members, admins, {"--remove", "U,V", "Users to take out"}},
           .example = "troupe project edit nlp --members di --remove bo",
           .run = edit},
          {.name = "project rm",
           .summary = "Delete projects; their tasks stay",
           .operands = Operands::Several,
           .operand = name,
           .example = "troupe project rm nlp",
           .run = [](const Arguments& arguments) {
             return remove_each(arguments, "/projects/", "Project", "is deleted");
           }}};
}

}  // namespace troupe
