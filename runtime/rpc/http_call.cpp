#include "runtime/rpc/http_call.hpp"

#include <kj/compat/http.h>

#include "runtime/rpc/loop.hpp"
#include "runtime/rpc/secure.hpp"

namespace troupe {
namespace {

HttpOutcome exchange(const HttpCall& call, Fd socket) {
  auto io = kj::setupAsyncIo();
  kj::Timer& timer = io.provider->getTimer();
  const kj::TimePoint deadline = timer.now() + to_kj(call.timeout);
  const auto wait = [&](auto promise) {
    return timer.timeoutAt(deadline, kj::mv(promise)).wait(io.waitScope);
  };

  kj::Own<kj::TlsContext> tls = call.secure ? tls_context({}, std::nullopt) : kj::Own<kj::TlsContext>();
  kj::Own<kj::AsyncIoStream> stream = wrap_socket(io, std::move(socket));
  if (call.secure) stream = wait(tls->wrapClient(kj::mv(stream), call.server.host.c_str()));

  const kj::HttpHeaderTable table;
  kj::HttpHeaders headers(table);
  std::string host = call.server.describe();
  if (call.server.port == (call.secure ? 443 : 80)) host.resize(host.rfind(':'));
  headers.set(kj::HttpHeaderId::HOST, host.c_str());
  headers.add("User-Agent", "troupe");
  if (call.json) headers.set(kj::HttpHeaderId::CONTENT_TYPE, "application/json");
  const std::string body = call.json.value_or("");
  auto client = kj::newHttpClient(table, *stream);
  auto request = client->request(call.json ? kj::HttpMethod::POST : kj::HttpMethod::GET, call.path.c_str(),
                                 headers, body.size());
  if (!body.empty()) wait(request.body->write(body.data(), body.size()));
  request.body = nullptr;

  auto response = wait(kj::mv(request.response));
  HttpOutcome outcome{.status = response.statusCode};
  if (call.most != 0) outcome.body = to_std(wait(response.body->readAllText(call.most)));
  return outcome;
}

}  // namespace

Result<HttpOutcome> make_call(const HttpCall& call) {
  auto socket = connect_tcp(call.server, call.timeout);
  if (!socket) return failure(Fault::Unavailable, socket.error().message);
  try {
    return exchange(call, std::move(*socket));
  } catch (const kj::Exception& error) {
    const std::string reason = reason_of(error);
    return failure(Fault::Unavailable, reason.substr(0, reason.find(';')));
  }
}

}  // namespace troupe
