#pragma once

#include <optional>

#include "runtime/base/result.hpp"
#include "runtime/model/identity.hpp"

namespace troupe {

// Which tokens and machines are let in.

// `token` is what the store has under the presented id.
Result<> check_token(const std::optional<Token>& token, Time now);

struct Application {
  TokenId token;
  NodeName name;
  KeyDigest key;
  bool login_only = false;
  std::string origin;  // Its address.
};

// The record to store. `known` is the one that has the name now.
Result<Member> admit_member(const Application& application, const std::optional<Token>& token,
                            const std::optional<Member>& known, Time now);

// Forbidden only for a machine that was removed, which then stops its replicas.
Result<> check_member(const std::optional<Member>& known, const NodeName& name, const KeyDigest& key);

}  // namespace troupe
