#include "persistence/records/alerts.hpp"

#include "actors/controller/monitors.hpp"
#include "actors/controller/transactions.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_in_review = 128;

template <class T>
std::set<T> take_some(std::set<T>& all) {
  std::set<T> some;
  while (!all.empty() && some.size() < most_in_review) some.insert(all.extract(all.begin()));
  return some;
}

// Owns the rules, and what each has seen. It compares them with the store, so a message only says where to
// look, and after a crash it looks everywhere.
class AlertsShell {
 public:
  AlertsShell(Self<AlertsActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), transactions_(self_) {
    on(Retry{});
  }

  void on(Retry /*retry*/) {
    const auto found = std::make_shared<std::pair<std::vector<AlertRule>, Suspects>>();
    const auto decide = [found](const Snapshot& snapshot) {
      *found = {read_alert_rules(snapshot), all_suspects(snapshot)};
      return Batch{};
    };
    const auto then = [this, found](const Result<>& result) {
      if (retry_if_failed(self_, result, retry_)) return;
      auto& [rules, suspects] = *found;
      rules_ = rules.size();
      by_metric_ = std::ranges::count(rules, Trigger::Metric, &AlertRule::trigger) != 0;
      suspects_.tasks.merge(suspects.tasks);
      suspects_.nodes.merge(suspects.nodes);
      more_ = !rules.empty();
      if (more_) self_.send(courier_address(), Reconfigured{});
      review();
    };
    // Until then, any change may matter.
    rules_ = std::max<std::size_t>(rules_, 1);
    transactions_.add({.decide = decide, .then = then});
  }

  void on(const Amend& amend) {
    transactions_.add({.decide = amend.decide, .then = amend.done, .trail = amend.trail});
    on(Retry{});
  }

  void on(const Committed& committed) {
    if (committed.unknown) on(Retry{});
    if (rules_ == 0) return;
    suspects_.tasks.insert(committed.tasks.begin(), committed.tasks.end());
    review();
  }

  void on(const Stirred& stirred) {
    if (by_metric_) suspects_.tasks.insert(stirred.tasks.begin(), stirred.tasks.end());
    if (stirred.node && rules_ != 0) suspects_.nodes.insert(*stirred.node);
    review();
  }

  void on(Tick /*tick*/) {
    for (; !due_.empty() && due_.begin()->first <= self_.now(); due_.erase(due_.begin()))
      suspects_.tasks.insert(due_.begin()->second);
    timer_ = due_.empty() ? nullptr : self_.after<Tick>(due_.begin()->first - self_.now());
    review();
  }

  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const {
    return {{"rules", fact(rules_)},
            {"to_look_at", fact(suspects_.tasks.size() + suspects_.nodes.size())},
            {"timers", fact(due_.size())}};
  }

 private:
  void review() {
    if (reviewing_ || (!more_ && suspects_.tasks.empty() && suspects_.nodes.empty())) return;
    reviewing_ = true;
    const auto outcome = std::make_shared<Review>();
    const auto decide = [outcome, controller = controller_, now = self_.now(),
                         suspects = Suspects{.tasks = take_some(suspects_.tasks),
                                             .nodes = take_some(suspects_.nodes)}](const Snapshot& snapshot) {
      *outcome = review_alerts(snapshot, suspects, *controller->usage, *controller->config->get(),
                               controller->user, now);
      return std::move(outcome->batch);
    };
    transactions_.add(
        {.decide = decide, .then = [this, outcome](const Result<>& result) { reviewed(result, *outcome); }});
  }

  void reviewed(const Result<>& result, Review& outcome) {
    reviewing_ = false;
    if (retry_if_failed(self_, result, retry_)) return;
    more_ = outcome.more;
    for (const auto& [task, time] : outcome.due) due_.emplace(time, task);
    if (outcome.notices != 0) {
      controller_->vitals->notices += outcome.notices;
      // No task has the id 0, so those who follow all alerts watch that.
      outcome.told_of.emplace_back();
      self_.send(feed_address(), Committed{.tasks = std::move(outcome.told_of)});
      self_.send(courier_address(), Tick{});
    }
    self_.tell_self(Tick{});
  }

  Self<AlertsActor> self_;
  const Controller* controller_;
  Transactions<AlertsActor> transactions_;
  std::size_t rules_ = 0;
  bool by_metric_ = false;
  Suspects suspects_;
  std::set<std::pair<Time, TaskId>> due_;
  bool more_ = false;
  bool reviewing_ = false;
  Lifetime timer_;
  Lifetime retry_;
};

}  // namespace

void start_alerts(Directory& directory, const Controller* controller) {
  start_actor<AlertsShell>(directory, alerts_address(), cluster_address().name, controller);
}

}  // namespace troupe
