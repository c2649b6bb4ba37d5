#include "tools/daemon/home_folders.hpp"

#include "runtime/posix/accounts.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

std::string HomeFolders::of(const UserName& user) {
  const std::scoped_lock lock(mutex_);
  if (const Uptime now = boot_time(); now >= forget_at_) {
    known_.clear();
    forget_at_ = now + 1min;
  }
  const auto [entry, fresh] = known_.try_emplace(user);
  if (fresh) entry->second = find_account(user).value_or(Account{.home = "/"}).home;
  return entry->second;
}

}  // namespace troupe
