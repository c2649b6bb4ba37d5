#include "runtime/access/authorize.hpp"

namespace troupe {

Result<> authorize(const Principal& who, Action action, const std::optional<UserName>& owner) {
  if (who.administrator) return {};
  switch (action) {
    case Action::ReadCluster: return {};
    case Action::ReadTask:
    case Action::ChangeTask:
      if (!owner || *owner == who.user) return {};
      return failure(Fault::Forbidden, "the task belongs to another user");
    case Action::Submit:
      return failure(Fault::Forbidden,
                     "local mode runs tasks as the user who started it, so only that user may submit; "
                     "start your own with `troupe up`");
    case Action::Administer: break;
  }
  return failure(Fault::Forbidden, "only the user who started the cluster, or root, may do this");
}

}  // namespace troupe
