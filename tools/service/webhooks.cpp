#include "tools/service/webhooks.hpp"

#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/model/web_address.hpp"
#include "runtime/rpc/http_call.hpp"
#include "runtime/tls/vault.hpp"
#include "runtime/views/alert_view.hpp"

namespace troupe {
namespace {

std::string label_of(const AlertRule& rule) { return text("webhook {} of {}", rule.name, rule.owner); }

WebAddress allowed_address(const std::string& url, const ClusterConfig& config) {
  auto address = parse_web_address(url);
  if (!address) throw Failure(Fault::Invalid, "--webhook: " + address.error().message);
  if (is_allowed(*address, config.webhook_hosts)) return *address;
  throw Failure(Fault::Forbidden, text("alerts may not be sent to {}; ask an administrator to add it to "
                                       "`webhook_hosts` in the cluster file",
                                       address->server()));
}

Result<> post(const HttpCall& call) {
  const auto outcome = make_call(call);
  if (!outcome) return failure(outcome.error());
  const unsigned status = outcome->status;
  if (status >= 200 && status < 300) return {};
  return failure(status >= 500 || status == 408 || status == 429 ? Fault::Unavailable : Fault::Invalid,
                 text("it answered with status {}", status));
}

}  // namespace

void set_webhook(const Service& service, AlertRule& rule, const std::string& url) {
  rule.webhook_host = url.empty() ? "" : allowed_address(url, *service.system->config()).server();
  rule.webhook = url.empty() ? "" : service.vault->seal(url, label_of(rule));
}

void post_notice(const Service& service, const AlertRule& rule, const Notice& notice, const Reply<>& done) {
  const auto begun = guarded([&] {
    if (rule.webhook.empty()) throw Failure(Fault::NotFound, "the alert no longer has a webhook");
    const SharedConfig config = service.system->config();
    // The list may have changed since the rule was made.
    const WebAddress address = allowed_address(service.vault->open(rule.webhook, label_of(rule)), *config);
    const HttpCall call{.server = {.host = address.host, .port = address.port},
                        .secure = address.secure,
                        .path = address.path,
                        .json = payload_of(notice, rule.format, config->name)};
    std::thread([call, done] { done(guarded([&] { must(post(call)); })); }).detach();
  });
  if (!begun) done(failure(begun.error()));
}

}  // namespace troupe
