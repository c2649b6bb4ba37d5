#include "runtime/access/authorize.hpp"

#include <algorithm>

namespace troupe {

Principal principal_of(const UserName& user, const Household& household, const ClusterSettings& settings) {
  const bool superuser = user.value == "root" || user == household.host;
  Principal who{.user = user,
                .administrator = superuser || std::ranges::count(settings.admins, user) != 0,
                .superuser = superuser,
                .guest = household.closed && user != household.host};
  for (const Project& project : settings.projects) {
    if (std::ranges::count(project.admins, user) != 0) who.leads.insert(project.name);
    if (project.has(user)) who.projects.insert(project.name);
  }
  return who;
}

bool is_shared_with(const Principal& who, const Audience& task) {
  return task.owner != who.user &&
         (std::ranges::count(task.shared, who.user) != 0 ||
          (task.visibility == Visibility::Project && who.projects.contains(task.project)));
}

bool may_read(const Principal& who, const Audience& task) {
  return who.administrator || task.owner == who.user || who.leads.contains(task.project) ||
         is_shared_with(who, task);
}

Result<> authorize(const Principal& who, Action action, const std::optional<Audience>& subject) {
  const bool own = who.administrator || !subject || subject->owner == who.user;
  const bool leads = subject && who.leads.contains(subject->project);
  const auto unless = [](bool allowed, const char* refusal) -> Result<> {
    if (allowed) return {};
    return failure(Fault::Forbidden, refusal);
  };
  switch (action) {
    case Action::KeepSecrets:  // No route names another user's.
    case Action::ReadCluster: return {};
    case Action::ReadTask: return unless(own || may_read(who, *subject), "the task belongs to another user");
    case Action::SteerTask:
      return unless(own || leads,
                    "the task belongs to another user, and you may only look at it and clone it");
    case Action::ChangeTask:
    case Action::EnterTask:
      return unless(own, "the task belongs to another user; ask its owner, or clone it");
    case Action::ChangePolicy:
      return unless(own, "the policy is not your own; ask an administrator to change it");
    case Action::ChangeAsset:
      return unless(own, "it belongs to another user; choose another name, or ask its owner");
    case Action::ChangeProject:
      return unless(who.administrator || (subject ? leads : !who.leads.empty()),
                    "only an administrator of the project or of the cluster may change it");
    case Action::KeepTokens: return unless(own, "only an administrator may manage another user's tokens");
    case Action::Upload:
    case Action::Submit:
      return unless(!who.guest,
                    "without root, local mode can run only the tasks of the user who started it; start your "
                    "own with `troupe up`");
    case Action::Administer:
      return unless(who.administrator,
                    "only an administrator may do this: root, the controller's user, or one of the cluster "
                    "file's `admins`");
    case Action::HoldKeys: break;
  }
  return unless(who.superuser,
                "only root or the controller's user may do this, since it gives the power to act as root");
}

}  // namespace troupe
