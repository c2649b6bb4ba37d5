#include <catch2/catch.hpp>

#include "runtime/access/origin.hpp"
#include "runtime/access/task_actions.hpp"
#include "tests/support/property.hpp"

namespace troupe {

TEST_CASE("a cookie is found among others, and is named after its port") {
  CHECK(cookie_name("head:7420") == "troupe-7420");
  CHECK(cookie_name("[::1]:80") == "troupe-80");
  for (const char* host : {"head", "[::1]", "7420", "head:1;Domain=example.org"})
    CHECK(cookie_name(host) == "troupe");
  CHECK(cookie_value("troupe-74=a; xtroupe=b;  troupe=c=d ; e", "troupe") == "c=d");
  CHECK(cookie_value("troupe; troupe-1=a", "troupe").empty());
}

TEST_CASE("only the console's own origin passes") {
  CHECK(check_provenance({.host = "Head:7420", .origin = "https://head:7420", .fetch_site = "same-origin"},
                         true));
  CHECK(check_provenance({.host = "head", .fetch_site = "none"}, false));
  CHECK_FALSE(check_provenance({.host = "head"}, true));
  CHECK_FALSE(check_provenance({.host = "head", .fetch_site = "cross-site"}, false));
  check_property([](const std::string& before, const std::string& after, bool changes) {
    RC_PRE(!before.empty() || !after.empty());
    RC_ASSERT(!check_provenance({.host = "head", .origin = "https://" + before + "head" + after}, changes));
  });
}

TEST_CASE("a task offers each user what their role and its status allow") {
  const Household household{.host = {"troupe"}};
  const ClusterSettings settings{.admins = {{"ops"}}, .projects = {{.name = "nlp", .admins = {{"lea"}}}}};
  const TaskPlan plan{.project = "nlp"};
  TaskState state;
  state.owner = {"ana"};
  state.settings.shared = {{"bo"}};
  state.attempt = {1};
  const auto offered = [&](const char* user, Status status) {
    state.status = status;
    return join(actions_on(state, plan, principal_of({user}, household, settings), household), " ");
  };
  CHECK(offered("ana", Status::Running) == "clone stop update label share visibility exec bisect");
  CHECK(offered("ana", Status::Succeeded) == "clone resubmit rm label share visibility bisect register");
  CHECK(offered("lea", Status::Queued) == "clone stop hold update");
  CHECK(offered("lea", Status::Failed) == "clone");
  CHECK(offered("bo", Status::Running) == "clone");
  CHECK(offered("otto", Status::Running).empty());

  // Or an administrator could act as root.
  state.owner = {"root"};
  CHECK(offered("ops", Status::Running) == "clone stop update label share visibility bisect");
  CHECK(offered("ops", Status::Failed) == "clone rm label share visibility bisect");
}

}  // namespace troupe
