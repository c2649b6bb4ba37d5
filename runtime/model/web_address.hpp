#pragma once

#include "runtime/base/result.hpp"
#include "runtime/base/text.hpp"

namespace troupe {

// A webhook's URL. The one reading of it both decides whether it is allowed and says where to connect.
struct WebAddress {
  bool secure = false;
  std::string host;  // In lower case, and without brackets.
  std::uint16_t port = 0;
  std::string path;

  // HOST:PORT, which may be shown.
  [[nodiscard]] std::string server() const;
};

// A refusal does not quote it, since it may be a secret.
Result<WebAddress> parse_web_address(std::string_view url);

// HOST, for the ports 80 and 443, or HOST:PORT. A host `*.example.com` stands for all under that name.
Result<> check_webhook_host(std::string_view entry);
bool is_allowed(const WebAddress& address, const Strings& hosts);

}  // namespace troupe
