#include "actors/controller/transactions.hpp"
#include "persistence/records/cluster.hpp"

namespace troupe {

namespace {

// Owns the configuration, and starts the pools and nodes that follow from it.
class ConfigShell {
 public:
  ConfigShell(Self<ConfigActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), transactions_(self_) {
    on(Retry{});
  }

  // A write whose answer was lost may have been stored, so the store says what holds.
  void on(Retry /*retry*/) { change({.config = nullptr}); }

  void on(const Configure& configure) { change(configure); }
  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const {
    const SharedConfig config = controller_->config->get();
    return {{"name", config->name},
            {"pools", fact(config->pools.size())},
            {"lease", fact(config->lease)},
            {"on_lapse", fact(config->on_lapse)},
            {"node_timeout", fact(config->node_timeout)},
            {"admins", fact(config->admins)}};
  }

 private:
  struct Outcome {
    SharedConfig config;
    std::vector<Node> nodes;
  };

  void change(const Configure& request) {
    const auto outcome = std::make_shared<Outcome>(Outcome{.config = request.config});
    const auto decide = [outcome, stored = request.stored](const Snapshot& snapshot) -> Batch {
      outcome->nodes = read_nodes(snapshot);
      if (!outcome->config) {
        if (auto found = read_config(snapshot)) {
          outcome->config = std::make_shared<const ClusterConfig>(std::move(*found));
        }
        return {};
      }
      if (!stored) return {};
      must(check_config(snapshot, *outcome->config, true));
      return {write_config(*outcome->config)};
    };
    const auto then = [this, outcome, request](const Result<>& result) {
      if (result) {
        take_up(*outcome, request.done);
        return;
      }
      request.done(result);
      if (result.error().fault != Fault::Conflict) retry_if_failed(self_, result, retry_);
    };
    transactions_.add({.decide = decide, .then = then});
  }

  void take_up(const Outcome& outcome, const Reply<>& done) {
    Directory& directory = self_.directory();
    if (outcome.config) controller_->config->set(outcome.config);
    const SharedConfig config = controller_->config->get();
    for (const Pool& pool : config->pools) start_pool(directory, controller_, pool.name);
    self_.send(janitor_address(), Reconfigured{});
    const Lifetime all = on_drop([self = self_, done] {
      for (const auto& pool : self.directory().names("pool/")) {
        self.send(Address<PoolActor>{pool}, Reconfigured{});
      }
      done({});
    });
    std::set<NodeName> names;
    for (const auto* nodes : {&outcome.nodes, &config->nodes}) {
      for (const Node& node : *nodes) names.insert(node.name);
    }
    for (const NodeName& name : names) {
      refresh_node(directory, controller_, name, Reply<>([all](const Result<>& /*either*/) {}));
    }
  }

  Self<ConfigActor> self_;
  const Controller* controller_;
  Transactions<ConfigActor> transactions_;
  Lifetime retry_;
};

}  // namespace

void start_config(Directory& directory, const Controller* controller) {
  start_actor<ConfigShell>(directory, config_address(), cluster_address().name, controller);
}

}  // namespace troupe
