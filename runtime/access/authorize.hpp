#pragma once

#include <optional>
#include <set>

#include "runtime/base/result.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/search.hpp"

namespace troupe {

struct Principal {
  UserName user;
  bool administrator = false;
  bool superuser = false;          // Root, or the user that the controller runs as.
  bool guest = false;              // No node could run this user's tasks.
  std::set<std::string> projects;  // That list this user,
  std::set<std::string> leads;     // and those that they administer.
  Time until = Time::max();        // When the token that they came with expires.
};

// What the controller knows of itself.
struct Household {
  UserName host;        // Whom it runs as.
  bool closed = false;  // Only that user may submit.
};

Principal principal_of(const UserName& user, const Household& household, const ClusterSettings& settings);

enum class Action : std::uint8_t {
  ReadCluster,
  Submit,
  ReadTask,
  SteerTask,  // Stop, hold, release and update.
  ChangeTask,
  EnterTask,
  ChangePolicy,
  ChangeAsset,
  ChangeProject,
  KeepTokens,
  KeepSecrets,
  Upload,
  Administer,
  HoldKeys,  // Whatever would let its doer act as root: a backup, or a credential that speaks for root.
};

// Decides every permission. Without a subject, it says whether the user may ever do this.
Result<> authorize(const Principal& who, Action action,
                   const std::optional<Audience>& subject = std::nullopt);

// For what has only an owner: a policy, a dataset, a model or a token.
inline Result<> authorize(const Principal& who, Action action, const UserName& owner) {
  return authorize(who, action, Audience{.owner = owner});
}

// As `authorize`, for lists, which have no use for its words.
bool may_read(const Principal& who, const Audience& task);

// Whether its owner has opened it to this user, whatever else they are.
bool is_shared_with(const Principal& who, const Audience& task);

}  // namespace troupe
