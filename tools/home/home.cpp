#include "tools/home/home.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

namespace troupe {
namespace {

std::string account_field(uid_t user, char* passwd::* field, const std::string& otherwise) {
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(16384, '\0');
  getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->*field : otherwise;
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

UserName user_name(uid_t user) { return {account_field(user, &passwd::pw_name, std::to_string(user))}; }

std::string home_folder() {
  const std::string home = environment_variable("HOME");
  return home.starts_with('/') ? home : account_field(geteuid(), &passwd::pw_dir, "/");
}

Home Home::locate() {
  if (const std::string chosen = environment_variable("TROUPE_HOME"); !chosen.empty()) {
    return {std::filesystem::absolute(chosen)};
  }
  const Path state = environment_variable("XDG_STATE_HOME");
  return {(state.is_absolute() ? state : Path(home_folder()) / ".local/state") / "troupe"};
}

}  // namespace troupe
