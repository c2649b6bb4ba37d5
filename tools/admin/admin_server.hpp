#pragma once

#include <kj/compat/http.h>

#include "tools/service/service.hpp"

namespace troupe {

// Speaks the Admin interface until the socket closes. `identify` is asked at every call, so a token that
// is revoked meanwhile stops working.
kj::Promise<void> serve_admin(Service& service, std::function<Principal()> identify, std::string origin,
                              kj::Own<kj::WebSocket> socket);

}  // namespace troupe
