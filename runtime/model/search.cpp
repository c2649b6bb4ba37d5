#include "runtime/model/search.hpp"

#include <set>

namespace troupe {

TaskSettings Revision::applied_to(TaskSettings settings) const {
  for (const std::string& key : unlabel) settings.labels.erase(key);
  for (const auto& [key, value] : labels) settings.labels[key] = value;
  settings.visibility = visibility.value_or(settings.visibility);
  std::set<UserName> users(settings.shared.begin(), settings.shared.end());
  for (const UserName& user : unshare) users.erase(user);
  users.insert(share.begin(), share.end());
  settings.shared.assign(users.begin(), users.end());
  return settings;
}

}  // namespace troupe
