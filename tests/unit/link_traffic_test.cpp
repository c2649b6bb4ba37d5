#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/codec/frames.hpp"
#include "runtime/codec/rows.hpp"
#include "runtime/lifecycle/agent_state.hpp"
#include "runtime/lifecycle/node_view.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

// A Node and its Agent, with one task of two replicas between them.
struct Conversation {
  NodeView node{{1}, {1}};
  AgentState agent{{1}, {2}, {}};
  Assignment share{.replicas = {{.key = key(0)}, {.key = key(1)}}};

  static RunKey key(std::uint32_t replica) { return {.task = {1}, .attempt = {1}, .replica = {replica}}; }

  // How many messages cross at once.
  int talk() {
    int count = 0;
    for (int before = -1; std::exchange(before, count) != count;) {
      auto report = agent.take_message();
      if (report) node.receive(*report);
      const auto desired = node.take_message();
      if (desired) agent.receive(*desired);
      count += (report ? 1 : 0) + (desired ? 1 : 0);
    }
    return count;
  }

  int assign(Goal goal) {
    share.goal = goal;
    node.assign({1}, {1}, {}, share);
    return talk();
  }

  int observe(std::uint32_t replica, const RunStatus& process) {
    agent.observe({.key = key(replica), .prepared = true, .process = process});
    return talk();
  }

  void begin() {
    talk();
    CHECK(assign(Goal::Prepare) == 1);
    agent.observe({.key = key(0), .activity = "preparing its folders"});
    CHECK(talk() == 0);
    CHECK(observe(0, {}) == 0);
    CHECK(observe(1, {}) == 1);
    CHECK(assign(Goal::Run) == 1);
    CHECK(observe(0, {.started = Started{}}) == 0);
    CHECK(observe(1, {.started = Started{}}) == 1);
    for (DesiredReplica& replica : share.replicas) replica.started = true;
    CHECK(assign(Goal::Run) == 0);
  }
};

std::vector<Peer> any_peers() {
  std::vector<Peer> peers(pick(1, 40));
  const bool ports = pick(0, 1) == 1;
  for (Peer& peer : peers) {
    peer.address =
        pick(0, 9) == 0 ? std::string(pick(0, 300), 'a') : text("10.0.{}.{}", pick(0, 1), pick(0, 20));
    peer.gpus = pick(0, 5) == 0 ? 1 : 8;
    if (ports) peer.ports.assign(pick(0, 2), {static_cast<std::uint16_t>(pick(1, 9))});
  }
  return peers;
}

}  // namespace

TEST_CASE("a gang's life takes one message for each step, and the rest follows later") {
  Conversation link;
  link.begin();
  CHECK(link.observe(0, {.started = Started{}, .exit = Exit{}}) == 0);
  CHECK(link.observe(1, {.started = Started{}, .exit = Exit{}}) == 1);
  link.share.replicas.clear();
  CHECK(link.assign(Goal::Prepare) == 0);
  link.node.exchange().timed_out();
  CHECK(link.talk() == 1);
  link.agent.exchange().timed_out();
  CHECK(link.talk() == 1);
  CHECK(link.node.exchange().acknowledged());
  CHECK(link.agent.exchange().acknowledged());
  CHECK_FALSE(link.agent.take_orders().at(0).goal);
}

TEST_CASE("a failure, a freeze, a stop and the loss of a live replica never wait") {
  Conversation link;
  link.begin();
  CHECK(link.observe(0, {.started = Started{}, .frozen = true}) == 1);
  CHECK(link.observe(0, {.started = Started{}, .exit = Exit{.number = 1}, .frozen = true}) == 1);
  CHECK(link.assign(Goal::Stop) == 1);
  link.share.replicas.clear();
  CHECK(link.assign(Goal::Stop) == 1);
}

TEST_CASE("a gang's peers reach agents of both versions of the link") {
  check_property([] {
    const auto gang = std::make_shared<const Gang>(Gang{.plan = {.roles = {{}}}, .peers = any_peers()});
    const std::string frame = encode<NodeMessage>(Desired{.assignments = {{.gang = gang}}});
    const std::string older = for_version_1(frame);
    for (const std::string& each : {frame, older}) {
      RC_ASSERT(std::get<Desired>(must(decode<NodeMessage>(each))).assignments.at(0).gang->peers ==
                gang->peers);
    }
    // Version 1 has each address whole, and takes nothing from a table.
    for (const Peer& peer : gang->peers) RC_ASSERT(older.find(peer.address + '\0') != std::string::npos);
  });
}

TEST_CASE("rows come out whole, however their stream is cut") {
  check_property(
      [] {
        std::vector<TaskRow> sent;
        std::string stream;
        for (int messages = pick(1, 3); messages > 0; --messages) {
          std::vector<TaskRow> rows(pick(0, 30));
          for (TaskRow& row : rows) {
            row = {.id = {static_cast<std::uint64_t>(pick(1, 999))},
                   .name = std::string(pick(0, 900), 'n'),
                   .owner = {"ana"},
                   .project = "nlp",
                   .pool = {"a"},
                   .actual_pool = {"b"},
                   .spec = "big",
                   .status = Status::Failed,
                   .priority = Priority::High,
                   .type = WorkloadType::Jax,
                   .task_class = TaskClass::Spot,
                   .replicas = 3,
                   .gpus = {1500},
                   .labels = {{"stage", "sft"}},
                   .created_at = Time{1s},
                   .updated_at = Time{2s},
                   .started_at = Time{3s},
                   .reason = "ExitCode"};
            if (pick(0, 1) == 0) continue;
            row.finished_at = Time{4s};
            row.exit_code = pick(0, 2);
          }
          sent.insert(sent.end(), rows.begin(), rows.end());
          stream += encode_rows(rows);
        }
        std::vector<TaskRow> got;
        std::string pending;
        for (const auto piece = static_cast<std::size_t>(pick(1, 3000)); !stream.empty();
             stream.erase(0, piece)) {
          std::ranges::move(must(take_rows(pending.append(stream, 0, piece))), std::back_inserter(got));
        }
        RC_ASSERT(got == sent);
        RC_ASSERT(pending.empty());
      },
      40);
}

}  // namespace troupe
