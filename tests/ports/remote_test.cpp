#include <catch2/catch.hpp>

#include "runtime/remote/gateway.hpp"
#include "runtime/remote/uplink.hpp"
#include "runtime/tls/tokens.hpp"
#include "tests/ports/rig.hpp"

namespace troupe {

namespace {

using Catch::Contains;

// A gateway that lets in whoever has a certificate of its authority, and an uplink to it.
class RemoteRig : public Rig {
 public:
  explicit RemoteRig(VersionRange versions) {
    Fd listener = must(listen_tcp({.host = "127.0.0.1"}));
    options.controllers = {local_end(listener.get())};
    const PrivateKey key = new_key();
    const Certificate server =
        issue(authority, {.key = public_part(key), .name = controller_name, .hosts = {controller_name}});
    gateway.link_to({"n1"}).listen(at_node.callback());
    uplink.listen(at_agent.callback());
    gateway.open(std::move(listener),
                 {.authority = authority,
                  .server = {.key = key, .chain = {server}},
                  .versions = versions,
                  .config = [] { return std::make_shared<const ClusterConfig>(); },
                  .join = [](const Application& /*application*/, const PoolName& /*pool*/,
                             const Reply<>& done) { done({}); },
                  .check =
                      [tell = greetings.callback()](const NodeName& name, const KeyDigest& /*key*/,
                                                    const PoolName& /*pool*/) {
                        tell(name.value);
                        return Member{.name = name};
                      },
                  .welcome = [](const NodeName& /*node*/) {}});
  }

  Credential authority = new_authority();
  Inbox<std::string> at_node{*this};
  Inbox<std::string> at_agent{*this};
  Inbox<std::string> greetings{*this};
  Inbox<Error> refusals{*this};
  UplinkOptions options{.name = {"n1"},
                        .own = {.key = new_key()},
                        .token = must(read_join_token(write_join_token({"id"}, authority))),
                        .keep = [](const Credential& /*credential*/) {},
                        .connected = [](const HostPort& /*controller*/, const std::string& /*own*/) {},
                        .refused = refusals.callback()};
  Gateway gateway;
  Uplink uplink;
};

}  // namespace

TEST_CASE("frames cross the network, also for an agent one release behind, and each end hears of a break") {
  RemoteRig rig({.oldest = 1, .newest = 2});
  rig.options.versions =
      GENERATE(VersionRange{.oldest = 1, .newest = 1}, VersionRange{.oldest = 2, .newest = 3});
  rig.uplink.open(rig.options);
  CHECK(rig.at_agent.next().empty());
  const std::string large = std::string("a\0b", 3) + std::string(std::size_t{4} << 20U, 'x');
  rig.uplink.send(large);
  rig.gateway.link_to({"n1"}).send(large);
  CHECK((rig.at_node.next() == large));
  CHECK((rig.at_agent.next() == large));
  rig.gateway.disconnect({"n1"});
  CHECK(rig.at_node.next().empty());
  CHECK(rig.at_agent.next().empty());
}

TEST_CASE("an agent with no version in common gets no session, and keeps trying") {
  RemoteRig rig({.oldest = 3, .newest = 4});
  rig.uplink.open(rig.options);
  for (int tries = 0; tries < 3; ++tries) rig.greetings.next();
  CHECK(rig.at_agent.empty());
  CHECK(rig.refusals.empty());
}

TEST_CASE("a token's certificate is good for joining alone") {
  RemoteRig rig({});
  rig.options.own = std::exchange(rig.options.token, std::nullopt).value();
  rig.uplink.open(rig.options);
  CHECK_THAT(rig.refusals.next().message, Contains("not good for this call"));
  CHECK(rig.greetings.empty());
}

}  // namespace troupe
