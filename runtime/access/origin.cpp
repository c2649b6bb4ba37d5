#include "runtime/access/origin.hpp"

#include "runtime/base/text.hpp"

namespace troupe {

Result<> check_provenance(const Provenance& request, bool must_name_origin) {
  const std::string origin = lower(request.origin);
  const std::string host = lower(request.host);
  // Either scheme, since a proxy may have ended TLS.
  const bool own =
      origin.empty() ? !must_name_origin : origin == "http://" + host || origin == "https://" + host;
  const std::string& site = request.fetch_site;
  if (own && (site.empty() || site == "same-origin" || site == "none")) return {};
  return failure(Fault::Forbidden,
                 "this request is not from the console's own pages; a program sends a token instead, and a "
                 "proxy must pass the Host header on");
}

std::string cookie_name(std::string_view host) {
  const std::string_view last = host.substr(host.rfind(':') + 1);
  const bool port = last.size() != host.size() && last.size() <= 5 &&
                    last.find_first_not_of("0123456789") == std::string_view::npos;
  return port ? "troupe-" + std::string(last) : "troupe";
}

std::string cookie_value(std::string_view header, const std::string& name) {
  for (const std::string& entry : split(header, ';')) {
    if (trim(entry).starts_with(name + "=")) return std::string(trim(entry).substr(name.size() + 1));
  }
  return "";
}

}  // namespace troupe
