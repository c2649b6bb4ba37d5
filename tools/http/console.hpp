#pragma once

#include "tools/http/front.hpp"

namespace troupe {

// Answers a request for one of the console's pages or files, which hold no data and so need no identity.
kj::Maybe<kj::Promise<void>> serve_console(const Front& front, kj::HttpMethod method, kj::StringPtr url,
                                           const kj::HttpHeaders& headers,
                                           kj::HttpService::Response& response);

}  // namespace troupe
