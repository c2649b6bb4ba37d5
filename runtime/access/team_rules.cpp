#include "runtime/access/team_rules.hpp"

#include "runtime/access/label_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

Result<TaskSettings> revised(const TaskSettings& settings, const std::string& project,
                             const Revision& revision, const std::vector<LabelRule>& rules) {
  TaskSettings next = revision.applied_to(settings);
  const auto too_long = [](const auto& label) {
    return label.first.size() > 253 || label.second.size() > 1024;
  };
  if (next.labels.size() > 64 || std::ranges::any_of(next.labels, too_long)) {
    return failure(Fault::Invalid,
                   "a task has at most 64 labels, of 253 bytes for a key and 1024 for a value");
  }
  if (next.shared.size() > 256) {
    return failure(Fault::Invalid,
                   "a task is shared with at most 256 users; use a project, and its visibility");
  }
  if (revision.visibility == Visibility::Project && project.empty()) {
    return failure(Fault::Conflict,
                   "the task is in no project, so nobody else would see it; use `troupe share`");
  }
  return check_labels(next.labels, rules, settings.labels).map([&] { return next; });
}

Result<> change_members(Project& project, const std::vector<UserName>& leaving,
                        const std::vector<UserName>& members, const std::vector<UserName>& admins) {
  const bool was_closed = !project.members.empty() || !project.admins.empty();
  const auto take_out = [&](const UserName& user) {
    return std::erase(project.members, user) + std::erase(project.admins, user);
  };
  for (const UserName& user : leaving) {
    if (take_out(user) == 0)
      return failure(Fault::NotFound, text("{} is not in project {}", in_quotes(user.value), project.name));
  }
  for (const UserName& user : members) {
    take_out(user);
    project.members.push_back(user);
  }
  for (const UserName& user : admins) {
    take_out(user);
    project.admins.push_back(user);
  }
  if (project.members.size() > 10000 || project.admins.size() > 1024) {
    return failure(Fault::Invalid, "a project has at most 10000 members and 1024 administrators");
  }
  if (was_closed && project.members.empty() && project.admins.empty()) {
    return failure(Fault::Conflict,
                   text("with nobody left, anyone could submit to project {}; keep a member", project.name));
  }
  return {};
}

}  // namespace troupe
