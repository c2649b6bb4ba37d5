#pragma once

#include <sys/types.h>

#include "runtime/model/ids.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// The folder that holds all of one cluster's state.
struct Home {
  Path root;

  // TROUPE_HOME, else the XDG state folder.
  static Home locate();

  [[nodiscard]] Path socket() const { return root / "api.sock"; }
  [[nodiscard]] Path token() const { return root / "api.token"; }
  [[nodiscard]] Path lock() const { return root / "lock"; }
  [[nodiscard]] Path log() const { return root / "troupe.log"; }
  [[nodiscard]] Path store() const { return root / "store"; }
  [[nodiscard]] Path logs() const { return root / "logs"; }
  [[nodiscard]] Path uploads() const { return root / "uploads"; }
  [[nodiscard]] Path cache() const { return root / "cache"; }
  [[nodiscard]] Path vault() const { return root / "keys/secrets.key"; }
  [[nodiscard]] Path authority() const { return root / "keys/authority.pem"; }  // Only a controller's has it.
  [[nodiscard]] Path membership() const { return root / "agent"; }              // Only an agent's has it.
  [[nodiscard]] Path login() const { return root / "login.json"; }
  [[nodiscard]] Path contexts() const { return root / "contexts.json"; }
  [[nodiscard]] Path runs(const NodeName& node) const { return root / "nodes" / node.value; }
};

// Empty if it is not set.
std::string environment_variable(const char* name);

// HOME, else this user's home in the user database.
std::string home_folder();

}  // namespace troupe
