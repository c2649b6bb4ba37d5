#pragma once

#include <string>
#include <string_view>

#include "runtime/model/preparation.hpp"
#include "runtime/model/protocol.hpp"

namespace troupe {

// One line for each replica, by index: `ADDRESS slots=N`.
std::string hostfile(const Gang& gang);

// TROUPE_PORT_NAME
std::string port_variable(const std::string& name);
// TROUPE_HOST_ROLE, or with `all` TROUPE_HOSTS_ROLE
std::string host_variable(const std::string& role, bool all);

// The command and the whole environment of one replica.
Launch make_launch(const Gang& gang, const DesiredReplica& replica, const NodeName& node,
                   const Prepared& prepared);

// Replaces `$(NAME)` where NAME is defined, and `$$(NAME)` by `$(NAME)`. All else stays as it is.
std::string expand(std::string_view word, const StringMap& env);

}  // namespace troupe
