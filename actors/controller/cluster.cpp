#include "actors/common/shell.hpp"
#include "actors/controller/bad_nodes.hpp"
#include "actors/controller/monitors.hpp"

namespace troupe {
namespace {

// Starts the standing actors, and restarts any that crashes.
class ClusterShell {
 public:
  ClusterShell(Self<ClusterActor> self, const Controller* controller) : self_(std::move(self)) {
    Directory& directory = self_.directory();
    start_feed(directory);
    start_journal(directory, controller);
    const SharedConfig config = controller->config->get();
    for (const Pool& pool : config->pools) start_pool(directory, controller, pool.name);
    start_health(directory, controller);
    start_identity(directory, controller);
    start_catalog(directory);
    start_janitor(directory, controller);
    start_config(directory, controller);
    start_admission(directory, controller);
    start_prober(directory, controller);
    start_bisect(directory);
    start_quarantine(directory, controller);
    start_metrics(directory, controller);
    start_alerts(directory, controller);
    start_courier(directory, controller);
    if (controller->surveys) start_surveyor(directory, controller);
    // Some may have crashed while there was no Cluster to hear of it.
    for (const auto& child : directory.children(self_.name())) directory.revive(child);
  }

  void on(const Down& down) { self_.directory().revive(down.child); }

  [[nodiscard]] Facts facts() const {
    return {{"children", fact(self_.directory().children(self_.name()).size())}};
  }

 private:
  Self<ClusterActor> self_;
};

}  // namespace

void start_cluster(Directory& directory, const Controller* controller) {
  start_actor<ClusterShell>(directory, cluster_address(), "", controller);
}

}  // namespace troupe
