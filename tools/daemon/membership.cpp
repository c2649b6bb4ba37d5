#include "tools/daemon/membership.hpp"

#include "runtime/base/format.hpp"
#include "runtime/formats/forms.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

Membership::Membership(const Home& home, const std::optional<NodeName>& name, bool has_token)
    : folder_(home.membership()) {
  const Path file = folder_ / "credential.pem";
  if (std::filesystem::exists(file)) credential_ = from_pem(must(read_file(file)), file);
  const NodeName joined_as{
      credential_.chain.empty() ? "" : std::string(trim(read_file(folder_ / "name").value_or("")))};
  name_ = name.value_or(joined_as.value.empty() ? NodeName{split(host_name(), '.').front()} : joined_as);
  if (const auto valid = check_identifier(name_.value); !valid) {
    throw Failure(Fault::Invalid, "--name: " + valid.error().message);
  }
  if (!joined_as.value.empty() && joined_as != name_) {
    throw Failure(Fault::Conflict,
                  text("{} has joined as {}; leave out --name, or give {} another TROUPE_HOME",
                       home.root.string(), joined_as, name_));
  }
  if (credential_.chain.empty() && !has_token) {
    throw Failure(Fault::Invalid,
                  "this agent has not joined yet, and needs --token; get one on the controller with `troupe "
                  "admin join-token`");
  }
  if (!credential_.key.value.empty()) return;
  // The key is kept before it is shown, so that a join whose answer is lost can be repeated.
  credential_ = {.key = new_key()};
  must(make_folder(folder_));
  keep(credential_);
}

void Membership::keep(const Credential& credential) const {
  must(replace_file(folder_ / "name", name_.value + "\n"));
  must(replace_file(folder_ / "credential.pem", to_pem(credential)));
}

Epoch Membership::next_epoch() const {
  const Path file = folder_ / "epoch";
  const std::int64_t last = parse_integer(trim(read_file(file).value_or(""))).value_or(0);
  const std::int64_t next = std::max(last + 1, wall_time().time_since_epoch() / 1ms);
  // On a full disk the clock alone must do: the agent is needed to stop what fills it.
  std::ignore = replace_file(file, text("{}\n", next));
  return {static_cast<std::uint64_t>(next)};
}

}  // namespace troupe
