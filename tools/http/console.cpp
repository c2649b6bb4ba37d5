#include "tools/http/console.hpp"

#include <algorithm>
#include <array>

#include "runtime/rpc/loop.hpp"
#include "tools/http/console_files.hpp"

namespace troupe {
namespace {

// The first parts of the paths that the page itself tells apart.
constexpr auto sections =
    std::to_array<std::string_view>({"tasks", "new", "dashboard", "resources", "settings"});

// xterm.js writes style sheets. Nothing but the console's own files can run, or be fetched.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const ConsoleFile* file_at(std::string_view url) {
  std::string_view path = url.substr(0, url.find('?'));
  if (path.starts_with('/') && std::ranges::count(sections, path.substr(1, path.find('/', 1) - 1)) != 0)
    path = "/";
  const auto files = console_files();
  const auto found = std::ranges::find(files, path, &ConsoleFile::path);
  return found == files.end() ? nullptr : &*found;
}

}  // namespace

kj::Maybe<kj::Promise<void>> serve_console(const Front& front, kj::HttpMethod method, kj::StringPtr url,
                                           const kj::HttpHeaders& headers,
                                           kj::HttpService::Response& response) {
  if (url.startsWith("/api/") || (method != kj::HttpMethod::GET && method != kj::HttpMethod::HEAD))
    return nullptr;
  const ConsoleFile* file = file_at(url.cStr());
  if (file == nullptr) return nullptr;

  // Any other file has its digest in its name.
  kj::HttpHeaders sent = front.headers_for(
      file->content_type, file->path == "/" ? "no-cache" : "public, max-age=31536000, immutable");
  sent.add("Content-Security-Policy", content_policy);
  sent.add("Cross-Origin-Opener-Policy", "same-origin");
  sent.add("Referrer-Policy", "same-origin");
  sent.add("Vary", "Accept-Encoding");
  const bool packed =
      to_std(headers.get(front.accept_encoding).orDefault("")).find("gzip") != std::string::npos;
  if (packed) sent.add("Content-Encoding", "gzip");
  const std::string_view body = packed ? file->gzipped : file->plain;
  auto output = response.send(200, "OK", sent, body.size());
  return output->write(body.data(), body.size()).attach(kj::mv(output));
}

}  // namespace troupe
