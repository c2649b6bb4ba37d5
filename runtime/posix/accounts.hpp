#pragma once

#include <sys/types.h>

#include <functional>

#include "runtime/base/result.hpp"
#include "runtime/model/run.hpp"

namespace troupe {

// Users, as this machine's NSS knows them.

// The number, for a user who has no name.
UserName user_name(uid_t user);
std::optional<Account> find_account(const UserName& user);

// Whom an agent runs a task of `owner` as; none means as itself. A `shared` agent runs everyone's so.
Result<std::optional<Account>> account_for(const UserName& owner, bool shared);

// Runs `work` with the account's access to files, on this thread alone. A file server that squashes root
// then sees the user.
Result<> as_account(const std::optional<Account>& account, const std::function<Result<>()>& work);

}  // namespace troupe
