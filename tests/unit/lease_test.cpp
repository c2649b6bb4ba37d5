#include <catch2/catch.hpp>

#include "runtime/lifecycle/lease_holder.hpp"
#include "runtime/lifecycle/node_keeper.hpp"

namespace troupe {

TEST_CASE("a node that returns gets no lease until its leased tasks have heard so") {
  ClusterConfig config;
  config.pools = {{.name = {"default"}}};
  const Stamp agent{.epoch = {1}, .incarnation = {1}, .version = 1};
  const Assignment share{.replicas = {{.key = {.task = {7}}}}, .leased = true};
  NodeView view({1}, {1});
  NodeKeeper keeper({.status = NodeStatus::Unreachable}, false, Uptime{});
  keeper.judge(view, config, {});
  view.assign({7}, {1}, view.contact().serial, share);

  keeper.receive(Report{.header = {.stamp = agent}}, view, Uptime{});
  keeper.receive(Renewal{.stamp = agent, .wants_lease = true}, view, Uptime{});
  keeper.judge(view, config, {});
  CHECK(view.take_uncontacted().contains({7}));
  CHECK_FALSE(keeper.prepare_grant(view, config));

  view.assign({7}, {1}, view.contact().serial, share);
  REQUIRE(keeper.prepare_grant(view, config));
  CHECK(keeper.record().longest_lease == config.lease);
  CHECK(keeper.grant(view, config, Uptime{})->length == config.lease);
}

TEST_CASE("a large cluster has longer to return to a new controller, but only once and within a lease") {
  using enum Contact::Reach;
  const ClusterSettings settings;
  const auto among = [](std::size_t nodes) {
    Presence presence(Uptime{}, {}, false);
    presence.expect_among(nodes);
    return presence;
  };
  CHECK(among(4).judge(Uptime{11s}, settings).reach == Silent);
  CHECK(among(5000).judge(Uptime{49s}, settings).reach == Unknown);
  CHECK(among(5000).judge(Uptime{51s}, settings).reach == Silent);
  CHECK(among(20000).judge(Uptime{61s}, settings).reach == Silent);
  Presence returned = among(5000);
  returned.heard(Uptime{1s});
  CHECK(returned.judge(Uptime{12s}, settings).reach == Silent);
}

TEST_CASE("an agent counts a lease from when it asked, and only with the state that it was granted for") {
  Exchange exchange({1}, {1});
  const Header newer{.stamp = {.epoch = {1}, .version = 2}, .seen = exchange.own()};
  LeaseHolder holder;
  holder.receive({.header = newer, .asked_at = Uptime{10s}, .length = 60s}, exchange);
  CHECK_FALSE(holder.settle(exchange));
  exchange.receive(newer);
  CHECK(holder.settle(exchange));
  holder.receive({.header = newer, .asked_at = Uptime{5s}, .length = 600s}, exchange);
  CHECK_FALSE(holder.settle(exchange));
  CHECK(holder.until() == Uptime{70s});
}

TEST_CASE("a controller that stood still gives no node up for a lease") {
  const ClusterSettings settings{.node_timeout = 20s};
  Presence presence(Uptime{}, {}, false);
  const auto judge_at = [&](Duration time) {
    presence.tick(Uptime{time}, settings);
    return presence.judge(Uptime{time}, settings);
  };
  presence.heard(Uptime{});
  CHECK(judge_at(1h).reach == Contact::Reach::Heard);
  for (Duration time = 1h; time < 1h + settings.lease; time += 1s) CHECK_FALSE(judge_at(time).lost);
  CHECK(judge_at(1h + settings.lease).lost);
}

}  // namespace troupe
