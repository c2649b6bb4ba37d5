#include <catch2/catch.hpp>

#include "runtime/access/authorize.hpp"
#include "runtime/access/membership.hpp"
#include "runtime/model/protocol.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/tls/tokens.hpp"
#include "tests/support/property.hpp"

namespace troupe {

namespace {

using Catch::Contains;

Principal named(const std::string& user, bool closed = false) {
  return principal_of({user}, {.host = {"troupe"}, .closed = closed}, {.admins = {{"ops"}}});
}

}  // namespace

TEST_CASE("users manage their own tasks, administrators all, and only root or the host gets the keys") {
  CHECK(authorize(named("ana"), Action::Submit));
  CHECK(authorize(named("ana"), Action::ChangeTask, UserName{"ana"}));
  CHECK_FALSE(authorize(named("ana"), Action::ReadTask, UserName{"bo"}));
  CHECK_FALSE(authorize(named("ana"), Action::ChangeTask, UserName{"bo"}));
  CHECK_FALSE(authorize(named("ana"), Action::Administer));
  CHECK(authorize(named("ops"), Action::ChangeTask, UserName{"bo"}));
  CHECK(authorize(named("ops"), Action::Administer));
  CHECK_FALSE(authorize(named("ops"), Action::HoldKeys));
  CHECK(authorize(named("root"), Action::HoldKeys));
  CHECK(authorize(named("troupe"), Action::HoldKeys));
  CHECK_FALSE(authorize(named("root", true), Action::Submit));
}

TEST_CASE("a name belongs to one key until it is removed, and an older token cannot take it back") {
  const Token token{.kind = TokenKind::JoinWorker, .created_at = Time{1h}, .expires_at = Time{3h}};
  const Application first{.name = {"n1"}, .key = {"a"}};
  const Time now{2h};
  Member member = must(admit_member(first, token, std::nullopt, now));
  CHECK(admit_member(first, token, member, now) == member);
  CHECK(admit_member({.name = {"n1"}, .key = {"b"}}, token, member, now).error().fault == Fault::Conflict);
  CHECK_THAT(admit_member(first, token, std::nullopt, Time{3h}).error().message, Contains("expired"));
  CHECK_FALSE(admit_member(first, Token{.expires_at = Time{3h}}, std::nullopt, now));
  CHECK_FALSE(admit_member({.name = {"n1"}, .login_only = true}, token, std::nullopt, now));
  CHECK(check_member(member, {"n1"}, {"a"}));
  CHECK_FALSE(check_member(member, {"n1"}, {"b"}));
  member.removed_at = now;
  CHECK(check_member(member, {"n1"}, {"a"}).error().fault == Fault::Forbidden);
  CHECK_THAT(admit_member(first, token, member, now).error().message, Contains("removed after"));
  CHECK(admit_member(first, Token{.kind = TokenKind::Join, .created_at = now + 1s, .expires_at = Time{3h}},
                     member, now + 2s));
}

TEST_CASE("a join token survives line breaks, and no other change") {
  const Credential authority = new_authority();
  const std::string token = write_join_token(new_token_id(), authority);
  check_property(
      [&] {
        const auto at = static_cast<std::size_t>(pick(0, static_cast<int>(token.size()) - 1));
        const Credential read = must(read_join_token(std::string(token).insert(at, "\r\n ")));
        RC_ASSERT(read.chain.back() == authority.chain.front());
        RC_ASSERT(belong_together(read.key, read.chain.front()));
        RC_ASSERT(!read_join_token(token.substr(0, at)));
        RC_ASSERT(!read_join_token(std::string(token).replace(at, 1, token[at] == 'a' ? "b" : "a")));
      },
      50);
}

TEST_CASE("addresses are read as people write them") {
  const auto [written, read] =
      GENERATE(Catch::Generators::table<std::string, std::string>({{"head", "head:7421"},
                                                                   {" head:80 ", "head:80"},
                                                                   {":80", ":80"},
                                                                   {"80", ":80"},
                                                                   {"192.0.2.1", "192.0.2.1:7421"},
                                                                   {"::1", "[::1]:7421"},
                                                                   {"[::1]", "[::1]:7421"},
                                                                   {"[::1]:80", "[::1]:80"},
                                                                   {"", ""},
                                                                   {"head:", ""},
                                                                   {"head:65536", ""},
                                                                   {"-1", ""},
                                                                   {"a b", ""},
                                                                   {"http://head:80", ""}}));
  CHECK(parse_address(written, 7421, "--join").map(&HostPort::describe).value_or("") == read);
}

}  // namespace troupe
