#include <catch2/catch.hpp>

#include "runtime/access/authorize.hpp"

namespace troupe {

TEST_CASE("a user who does not run the cluster reaches only their own tasks") {
  const Principal ana{.user = {"ana"}};
  CHECK(authorize(ana, Action::ReadCluster));
  CHECK(authorize(ana, Action::ChangeTask, UserName{"ana"}));
  CHECK_FALSE(authorize(ana, Action::ReadTask, UserName{"bo"}));
  CHECK_FALSE(authorize(ana, Action::ChangeTask, UserName{"bo"}));
  CHECK_FALSE(authorize(ana, Action::Submit));
  CHECK_FALSE(authorize(ana, Action::Administer));
  CHECK(authorize({.user = {"ops"}, .administrator = true}, Action::ChangeTask, UserName{"bo"}));
}

}  // namespace troupe
