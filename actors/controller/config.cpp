#include "actors/controller/bad_nodes.hpp"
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
  void on(const EditRules& request) {
    const auto book = std::make_shared<Rulebook>();
    const auto decide = [book, edit = request.edit](const Snapshot& snapshot) {
      std::optional<ClusterConfig> stored = read_config(snapshot);
      *book = {.added = read_node_rules(snapshot), .of_file = stored.value_or(ClusterConfig{}).node_policies};
      edit(*book);
      Batch batch{write_node_rules(book->added)};
      if (stored && std::exchange(stored->node_policies, book->of_file) != book->of_file) {
        batch.push_back(write_config(*stored));
      }
      return batch;
    };
    const auto then = [this, book, done = request.done](const Result<>& result) {
      if (result) take_up(*book);
      if (!result && result.error().fault == Fault::Unavailable) retry_if_failed(self_, result, retry_);
      done(result);
    };
    transactions_.add({.decide = decide, .then = then, .trail = request.trail});
  }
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
    NodeRules rules;
    TeamRules team;
  };

  static void tell_pools(const Self<ConfigActor>& self) {
    for (const auto& pool : self.directory().names("pool/")) {
      self.directory().send(Address<PoolActor>{pool}, Reconfigured{});
    }
  }

  void take_up(const Rulebook& book) {
    if (const SharedConfig live = controller_->config->get(); live->node_policies != book.of_file) {
      auto changed = std::make_shared<ClusterConfig>(*live);
      changed->node_policies = book.of_file;
      controller_->config->set(std::move(changed));
    }
    controller_->rules->set(std::make_shared<const NodeRules>(book.added));
    tell_pools(self_);
  }

  void change(const Configure& request) {
    const auto outcome = std::make_shared<Outcome>(Outcome{.config = request.config});
    const auto decide = [outcome, stored = request.stored,
                         edit = request.edit](const Snapshot& snapshot) -> Batch {
      outcome->nodes = read_nodes(snapshot);
      outcome->rules = read_node_rules(snapshot);
      outcome->team = read_team_rules(snapshot);
      if (edit) {
        edit(outcome->team);
        return {write_team_rules(outcome->team)};
      }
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
      if (result.error().fault >= Fault::Unavailable) retry_if_failed(self_, result, retry_);
    };
    transactions_.add({.decide = decide, .then = then, .trail = request.trail});
  }

  void take_up(const Outcome& outcome, const Reply<>& done) {
    Directory& directory = self_.directory();
    controller_->config->set(std::make_shared<const ClusterConfig>(
        with_team_rules(outcome.config ? *outcome.config : *controller_->config->get(), outcome.team)));
    controller_->rules->set(std::make_shared<const NodeRules>(outcome.rules));
    const SharedConfig config = controller_->config->get();
    for (const Pool& pool : config->pools) start_pool(directory, controller_, pool.name);
    self_.send(janitor_address(), Reconfigured{});
    const Lifetime all = on_drop([self = self_, done] {
      tell_pools(self);
      self.directory().send(quarantine_address(), Reconfigured{});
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
