#include "runtime/posix/accounts.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

namespace {

constexpr std::size_t entry_size = 65536;

// The library's own call would change every thread.
bool set_thread_groups(const std::vector<gid_t>& groups) {
  return syscall(SYS_setgroups, groups.size(), groups.data()) == 0;
}

}  // namespace

UserName user_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(entry_size, '\0');
  getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return {found != nullptr ? found->pw_name : std::to_string(user)};
}

std::optional<Account> find_account(const UserName& user) {
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(entry_size, '\0');
  getpwnam_r(user.value.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  Account account{.name = user, .uid = found->pw_uid, .gid = found->pw_gid, .home = found->pw_dir};
  int count = 64;
  for (int listed = -1; listed < 0;) {
    account.groups.resize(static_cast<std::size_t>(count));
    listed = getgrouplist(found->pw_name, account.gid, account.groups.data(), &count);
  }
  account.groups.resize(static_cast<std::size_t>(count));
  return account;
}

Result<std::optional<Account>> account_for(const UserName& owner, bool shared) {
  const UserName own = user_name(geteuid());
  if (owner == own || (shared && geteuid() != 0)) return std::nullopt;
  if (geteuid() != 0) {
    return failure(Fault::Forbidden, text("the node's agent runs as {0}, so it runs only {0}'s tasks; start "
                                          "it as root, or with --shared-account",
                                          own));
  }
  auto account = find_account(owner);
  if (!account) {
    return failure(Fault::NotFound,
                   text("the node has no user {}; create the account there", in_quotes(owner.value)));
  }
  if (account->uid == 0) {
    return failure(
        Fault::Forbidden,
        text("user {} is root on the node, and only root's own tasks run as root", in_quotes(owner.value)));
  }
  return account;
}

Result<> as_account(const std::optional<Account>& account, const std::function<Result<>()>& work) {
  if (!account) return work();
  std::vector<gid_t> own(static_cast<std::size_t>(getgroups(0, nullptr)));
  if (getgroups(static_cast<int>(own.size()), own.data()) < 0 || !set_thread_groups(account->groups)) {
    return system_failure(text("cannot act as {}", account->name));
  }
  setfsgid(account->gid);
  setfsuid(account->uid);
  auto result = guarded([&] { must(work()); });
  setfsuid(geteuid());
  setfsgid(getegid());
  set_thread_groups(own);
  return result;
}

}  // namespace troupe
