#include "tools/home/home.hpp"

#include <unistd.h>

#include <cstdlib>

namespace troupe {

std::string environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string home_folder() {
  const std::string home = environment_variable("HOME");
  return home.starts_with('/') ? home
                               : find_account(user_name(geteuid())).value_or(Account{.home = "/"}).home;
}

Home Home::locate() {
  if (const std::string chosen = environment_variable("TROUPE_HOME"); !chosen.empty()) {
    return {std::filesystem::absolute(chosen)};
  }
  const Path state = environment_variable("XDG_STATE_HOME");
  return {(state.is_absolute() ? state : Path(home_folder()) / ".local/state") / "troupe"};
}

}  // namespace troupe
