#pragma once

#include "runtime/model/ids.hpp"
#include "runtime/tls/certificates.hpp"
#include "tools/home/home.hpp"

namespace troupe {

// What an agent keeps of having joined. It throws Failure.
class Membership {
 public:
  Membership(const Home& home, const std::optional<NodeName>& name, bool has_token);

  [[nodiscard]] const NodeName& name() const { return name_; }
  // With no certificate until it has joined.
  [[nodiscard]] const Credential& credential() const { return credential_; }
  void keep(const Credential& credential) const;
  // Above that of every earlier start, even if the folder was copied back from a backup.
  [[nodiscard]] Epoch next_epoch() const;

 private:
  Path folder_;
  NodeName name_;
  Credential credential_;
};

}  // namespace troupe
