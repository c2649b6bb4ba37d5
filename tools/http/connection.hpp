#pragma once

#include "tools/http/front.hpp"

namespace troupe {

kj::Own<kj::HttpService> serve_connection(Front& front, Caller caller);

}  // namespace troupe
