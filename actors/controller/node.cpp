#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/indexes.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/lifecycle/node_view.hpp"
#include "runtime/lifecycle/roll_call.hpp"

namespace troupe {
namespace {

class NodeShell {
 public:
  NodeShell(Self<NodeActor> self, const Controller* controller, const NodeName& name)
      : self_(std::move(self)),
        link_(*controller->links.at(name)),
        node_{.name = name},
        view_(controller->epoch, self_.incarnation()) {
    link_.listen(self_.callback<Frame>());
    on(Retry{});
  }

  void on(Retry /*retry*/) {
    load(self_, [name = node_.name](const Snapshot& snapshot) {
      Roster roster{.tasks = tasks_in(snapshot, Index::Node, {name.value})};
      if (auto node = read_node(snapshot, name)) roster.nodes.push_back(std::move(*node));
      return roster;
    });
  }

  void on(const Loaded<Roster>& loaded) {
    if (retry_if_failed(self_, loaded.result, retry_)) return;
    node_ = loaded.result->nodes.at(0);
    if (!roll_.complete()) roll_.expect(loaded.result->tasks);
    for (const TaskId task : roll_.missing()) self_.send(task_address(task), Recall{.node = node_.name});
    on(Written{});
  }

  void on(const Written& written) {
    if (retry_if_failed(self_, written.result, retry_)) return;
    stored_ = true;
    self_.send(pool_address(node_.pool), NodeChanged{node_});
    flush_.request(self_);
  }

  void on(Assign assign) {
    roll_.heard(assign.task);
    view_.assign(assign.task, assign.from, std::move(assign.assignment));
    flush_.request(self_);
  }

  void on(const Frame& frame) {
    auto report = decode<Report>(frame.bytes);
    if (!report) {
      self_.warn("dropped a report: " + report.error().message);
      return;
    }
    view_.receive(std::move(*report));
    flush_.request(self_);
  }

  void on(Resend /*resend*/) {
    view_.exchange().timed_out();
    flush_.request(self_);
  }

  void on(Flush /*flush*/) {
    flush_.arrived();
    for (auto& [task, replicas] : view_.take_news()) {
      self_.send(task_address(task), Observed{std::move(replicas)});
    }
    store_capacity();
    // The agent kills whatever a message leaves out, so none goes before every task has spoken.
    if (!roll_.complete()) return;
    if (const auto desired = view_.take_message()) {
      link_.send(encode(*desired));
      resend_ = self_.after<Resend>(resend_after);
    }
    if (view_.exchange().acknowledged()) resend_.reset();
  }

 private:
  void store_capacity() {
    const auto& capacity = view_.capacity();
    if (!stored_ || !capacity || *capacity == node_.capacity) return;
    stored_ = false;
    node_.capacity = *capacity;
    self_.send(journal_address(), Commit{.batch = {write_node(node_)}, .done = self_.reply<Written>()});
  }

  Self<NodeActor> self_;
  Link& link_;
  Node node_;
  bool stored_ = false;  // Whether `node_` is what the store has.
  NodeView view_;
  RollCall roll_;
  FlushLater flush_;
  Lifetime retry_;
  Lifetime resend_;
};

}  // namespace

void start_node(Directory& directory, const Controller* controller, const NodeName& node) {
  start_actor<NodeShell>(directory, node_address(node), cluster_address().name, controller, node);
}

}  // namespace troupe
