#pragma once

#include "runtime/base/result.hpp"

namespace troupe {

// The headers with which a browser says whose page makes a request. Each is empty if it was not sent.
struct Provenance {
  std::string host;
  std::string origin;
  std::string fetch_site;
};

// A browser adds its cookie whichever page asks, and another port of the same host counts as the same site.
// So a request that is not the console's own is refused, and with `must_name_origin` one that does not say.
Result<> check_provenance(const Provenance& request, bool must_name_origin);

// Cookies are shared by all ports of a host, so each port has its own name.
std::string cookie_name(std::string_view host);
// From a Cookie header; empty if it has none of that name.
std::string cookie_value(std::string_view header, const std::string& name);

}  // namespace troupe
