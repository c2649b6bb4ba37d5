#include "runtime/access/team_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/team.hpp"

namespace troupe {
namespace {

Value view_of(const Project& project) {
  return to_value(ProjectView{.name = project.name,
                              .members = project.members,
                              .admins = project.admins,
                              .from_file = !project.added});
}

bool sees(const Principal& who, const Project& project) { return who.administrator || project.has(who.user); }

[[noreturn]] void refuse_unknown(const std::string& name) {
  throw Failure(Fault::NotFound,
                text("there is no project {}; `troupe project ls` lists yours", in_quotes(name)));
}

Project named(const Service& service, const Call& call) {
  const SharedConfig config = service.system->config();
  const auto found = std::ranges::find(config->projects, call.subject, &Project::name);
  if (found == config->projects.end() || !sees(call.who, *found)) refuse_unknown(call.subject);
  must(authorize(call.who, call.action, Audience{.project = found->name}));
  if (call.action == Action::ReadCluster || found->added) return *found;
  throw Failure(
      Fault::Conflict,
      text("project {} is in the cluster file; change it there, and run `troupe apply`", found->name));
}

// Answers with the project as it then is.
void change(Service& service, const Call& call, const std::string& name, std::function<void(TeamRules&)> edit,
            const Reply<Answer>& done) {
  const auto answer = std::make_shared<Answer>();
  const auto edit_and_show = [answer, name, edit = std::move(edit)](TeamRules& rules) {
    edit(rules);
    Project project = *std::ranges::find(rules.projects, name, &Project::name);
    project.added = true;
    answer->json = view_of(project);
  };
  service.system->edit_team_rules(edit_and_show, Reply<>([answer, done](const Result<>& stored) {
                                    done(stored.map([&] { return *answer; }));
                                  }),
                                  call.trail);
}

}  // namespace

void list_projects(Service& service, const Call& call, const Reply<Answer>& done) {
  const SharedConfig config = service.system->config();
  Value views = Value::list();
  for (const Project& project : config->projects) {
    if (sees(call.who, project)) views.items.push_back(view_of(project));
  }
  done(Answer{.json = std::move(views)});
}

void get_project(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = view_of(named(service, call))});
}

void post_project(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto given = from_value<Project>(call.body);
  Project project{.name = given.name};
  must(change_members(project, {}, given.members, given.admins));
  const auto add = [project, config = service.system->config()](TeamRules& rules) {
    if (std::ranges::count(rules.projects, project.name, &Project::name) +
            std::ranges::count(config->projects, project.name, &Project::name) !=
        0) {
      throw Failure(
          Fault::Conflict,
          text("there already is a project {0}; change it with `troupe project edit {0}`", project.name));
    }
    if (rules.projects.size() >= 10000)
      throw Failure(Fault::Conflict, "the cluster is at its limit of 10000 projects; delete one");
    rules.projects.push_back(project);
  };
  change(service, call, project.name, add, done);
}

void edit_project(Service& service, const Call& call, const Reply<Answer>& done) {
  const std::string name = named(service, call).name;
  const auto edit = [name, update = from_value<ProjectUpdate>(call.body)](TeamRules& rules) {
    const auto found = std::ranges::find(rules.projects, name, &Project::name);
    if (found == rules.projects.end()) refuse_unknown(name);
    must(change_members(*found, update.remove, update.add, update.add_admins));
  };
  change(service, call, name, edit, done);
}

void delete_project(Service& service, const Call& call, const Reply<Answer>& done) {
  const Project project = named(service, call);
  const auto erase = [name = project.name](TeamRules& rules) {
    std::erase_if(rules.projects, [&](const Project& each) { return each.name == name; });
  };
  service.system->edit_team_rules(erase, answer_with({.json = view_of(project)}, done), call.trail);
}

}  // namespace troupe
