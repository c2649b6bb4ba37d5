#pragma once

#include "tools/cli/command.hpp"

namespace troupe {

// {url, expires_at} of a link that signs the caller in to the console once.
Value console_link(const Endpoint& endpoint);

}  // namespace troupe
