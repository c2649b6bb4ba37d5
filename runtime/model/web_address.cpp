#include "runtime/model/web_address.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {
namespace {

// With port 0 if it has none.
std::optional<WebAddress> parse_server(std::string_view written) {
  const std::string server = lower(written);
  const bool bracketed = server.starts_with('[');
  const std::size_t end = bracketed ? server.find(']') : std::min(server.find(':'), server.size());
  if (end == std::string::npos) return std::nullopt;
  WebAddress address{.host = bracketed ? server.substr(1, end - 1) : server.substr(0, end)};
  const char* letters = bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz-._";
  if (address.host.empty() || address.host.find_first_not_of(letters) != std::string::npos)
    return std::nullopt;
  const std::string rest = server.substr(end + (bracketed ? 1 : 0));
  if (rest.empty()) return address;
  const std::int64_t port = rest.starts_with(':') ? parse_integer(rest.substr(1)).value_or(0) : 0;
  if (port < 1 || port > 65535) return std::nullopt;
  address.port = static_cast<std::uint16_t>(port);
  return address;
}

std::optional<WebAddress> parse_entry(std::string_view entry) {
  return parse_server(entry.substr(entry.starts_with("*.") ? 1 : 0));
}

}  // namespace

std::string WebAddress::server() const {
  return text("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port);
}

Result<WebAddress> parse_web_address(std::string_view url) {
  url = trim(url);
  const bool secure = lower(url).starts_with("https://");
  const auto plain = [](char letter) { return letter > ' ' && letter <= '~' && letter != '#'; };
  const auto refusal = failure(
      Fault::Invalid,
      "write it as https://HOST/PATH, with no user or password, and with special characters percent-encoded");
  if ((!secure && !lower(url).starts_with("http://")) || !std::ranges::all_of(url, plain)) return refusal;
  url.remove_prefix(secure ? 8 : 7);
  const std::size_t end = std::min(url.find_first_of("/?"), url.size());
  auto address = parse_server(url.substr(0, end));
  if (!address) return refusal;
  address->secure = secure;
  if (address->port == 0) address->port = secure ? 443 : 80;
  address->path = (url.substr(end).starts_with('/') ? "" : "/") + std::string(url.substr(end));
  return *address;
}

Result<> check_webhook_host(std::string_view entry) {
  if (parse_entry(entry)) return {};
  return failure(
      Fault::Invalid,
      "write a host alone, with a port if it has one, such as hooks.slack.com or *.example.com:8443");
}

bool is_allowed(const WebAddress& address, const Strings& hosts) {
  return std::ranges::any_of(hosts, [&](const std::string& entry) {
    const auto allowed = parse_entry(entry);
    if (!allowed) return false;
    const bool port =
        allowed->port == 0 ? address.port == 80 || address.port == 443 : address.port == allowed->port;
    return port &&
           (entry.starts_with('*') ? address.host.ends_with(allowed->host) : address.host == allowed->host);
  });
}

}  // namespace troupe
