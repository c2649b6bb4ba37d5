#include "runtime/images/credentials.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/formats/json.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

namespace {

std::string padded_base64(std::string_view bytes) {
  std::string letters = to_base64(bytes);
  std::ranges::replace(letters, '-', '+');
  std::ranges::replace(letters, '_', '/');
  letters.resize((letters.size() + 3) / 4 * 4, '=');
  return letters;
}

// Only what the file holds itself: a helper that it names would run as the agent.
Value saved_logins(const std::string& registry, const Path& home) {
  for (const char* name : {".config/containers/auth.json", ".docker/config.json"}) {
    const Fd file = open_file(home / name, O_RDONLY | O_NONBLOCK);
    const Value saved =
        parse_json(read_all(file.get(), name, std::size_t{1} << 20U).value_or(""), name).value_or(Value{});
    const Value* logins = saved.kind == Value::Kind::Map ? saved.find("auths") : nullptr;
    const auto serves = [&](const Value& login) { return login.key.find(registry) != std::string::npos; };
    if (logins != nullptr && std::ranges::any_of(logins->items, serves)) return *logins;
  }
  return Value::map();
}

}  // namespace

Account account_of(const Prepared& prepared) {
  if (prepared.account) return *prepared.account;
  const UserName name = user_name(geteuid());
  Account own = find_account(name).value_or(Account{.name = name, .uid = geteuid(), .gid = getegid()});
  if (const char* home = secure_getenv("HOME")) own.home = home;
  return own;
}

std::string credentials_for(const std::string& registry, const Prepared& prepared) {
  const std::string& login = prepared.supplies.registry_login;
  Value logins = Value::map({{registry, Value::map({{"auth", Value::of(padded_base64(login))}})}});
  if (login.empty()) {
    const Path home = account_of(prepared).home;
    acting_as(prepared.account, [&] { logins = saved_logins(registry, home); });
  }
  return to_json(Value::map({{"auths", logins}}));
}

}  // namespace troupe
