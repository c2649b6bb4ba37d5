#include "tools/service/sign_in.hpp"

#include "runtime/base/format.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/tokens.hpp"
#include "runtime/views/sign_in_view.hpp"
#include "tools/service/administration.hpp"
#include "tools/service/audit.hpp"

namespace troupe {
namespace {

constexpr Duration link_lifetime = 15min;
constexpr std::size_t most_links_of_user = 16;
// Before a token that was made for this cookie alone, and so ends with it.
constexpr std::string_view disposable = "link.";

Answer welcome(const Service& service, const Principal& who, std::optional<std::string> cookie = {}) {
  const SharedConfig config = service.system->config();
  const VisitorView view{.user = who.user,
                         .administrator = authorize(who, Action::Administer).has_value(),
                         .may_submit = authorize(who, Action::Submit).has_value(),
                         .projects = {who.projects.begin(), who.projects.end()},
                         .leads = {who.leads.begin(), who.leads.end()},
                         .cluster = config->name,
                         .region = config->region,
                         .peers = config->peers,
                         .version = service.identity.version};
  return {.json = to_value(view), .cookie = std::move(cookie)};
}

Principal redeem(Service& service, const std::string& code) {
  const std::scoped_lock lock(service.allowances.mutex);
  auto& links = service.allowances.links;
  const auto link = std::ranges::find(links, fingerprint(code), &Allowances::Link::digest);
  if (link == links.end() || link->expires_at <= service.clock->now()) {
    throw Failure(Fault::Unauthenticated,
                  "this link has been used, or has expired; `troupe console` prints a new one");
  }
  Principal who = principal_named(service, link->user);
  who.until = link->until;
  links.erase(link);
  return who;
}

Trail trail_of(const Call& call, const Principal& who) {
  Trail trail = call.trail;
  if (trail) trail->user = who.user;
  return trail;
}

}  // namespace

std::string token_in_cookie(const std::string& cookie) {
  return cookie.substr(cookie.starts_with(disposable) ? disposable.size() : 0);
}

void get_visitor(Service& service, const Call& call, const Reply<Answer>& done) {
  done(welcome(service, call.who));
}

void sign_in(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto request = from_value<SignInRequest>(call.body);
  if (request.code.has_value() == request.token.has_value())
    throw Failure(Fault::Invalid, "give either the `code` of a link, or a `token`");
  if (request.token) {
    const std::string token(trim(*request.token));
    const Principal who = holder_of(service, token);
    record(service, trail_of(call, who));
    done(welcome(service, who, token));
    return;
  }
  const Principal who = redeem(service, request.code.value_or(""));
  const auto answer = [&service, who, done](const Result<IssuedToken>& issued) {
    done(issued.map([&](const IssuedToken& token) {
      return welcome(service, who, std::string(disposable) + token.secret);
    }));
  };
  issue_token(service, who, TokenKind::User, who.user,
              std::min<Duration>(cookie_lifetime, who.until - service.clock->now()),
              Reply<IssuedToken>(answer), trail_of(call, who));
}

void sign_out(Service& service, const Call& call, const Reply<Answer>& done) {
  const Answer answer = welcome(service, call.who, "");
  if (!call.cookie.starts_with(disposable)) {
    record(service, call.trail);
    done(answer);
    return;
  }
  const auto revoked = [answer, done](const Result<std::vector<Token>>& result) {
    done(result ? Result<Answer>(answer) : failure(result.error()));
  };
  revoke_tokens(service, read_user_token(token_in_cookie(call.cookie)).id, {},
                Reply<std::vector<Token>>(revoked), call.trail);
}

void post_sign_in_link(Service& service, const Call& call, const Reply<Answer>& done) {
  const Time now = service.clock->now();
  const std::string code = SystemRandom().token();
  const Allowances::Link link{.digest = fingerprint(code),
                              .user = call.who.user,
                              .until = call.who.until,
                              .expires_at = std::min(now + link_lifetime, call.who.until)};
  {
    const std::scoped_lock lock(service.allowances.mutex);
    auto& links = service.allowances.links;
    std::erase_if(links, [&](const Allowances::Link& each) { return each.expires_at <= now; });
    if (std::cmp_greater_equal(std::ranges::count(links, link.user, &Allowances::Link::user),
                               most_links_of_user)) {
      links.erase(std::ranges::find(links, link.user, &Allowances::Link::user));
    }
    links.push_back(link);
  }
  record(service, call.trail);
  // A browser sends no fragment, so the code reaches no proxy's log and no previewer of links.
  done(Answer{.json = to_value(SignInLink{.path = "/#code=" + code, .expires_at = link.expires_at})});
}

}  // namespace troupe
