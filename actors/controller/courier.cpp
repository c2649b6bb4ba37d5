#include "actors/controller/monitors.hpp"
#include "actors/controller/transactions.hpp"
#include "persistence/records/alerts.hpp"

namespace troupe {
namespace {

// Takes notices to webhooks: those of one rule in order, and no rule's behind another's.
class CourierShell {
 public:
  CourierShell(Self<CourierActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), transactions_(self_) {
    on(Tick{});
  }

  void on(Tick /*tick*/) {
    if (!controller_->deliver) return;
    again_ = std::exchange(looking_, true);
    if (again_) return;
    const auto posts = std::make_shared<std::vector<Post>>();
    const auto decide = [posts](const Snapshot& snapshot) {
      *posts = next_posts(snapshot);
      return Batch{};
    };
    const auto then = [this, posts](const Result<>& result) {
      looking_ = false;
      if (result) dispatch(*posts);
      if (!result) timer_ = self_.after<Tick>(1s);
      if (again_) self_.tell_self(Tick{});
    };
    transactions_.add({.decide = decide, .then = then});
  }

  // A webhook may have been mended.
  void on(Reconfigured /*changed*/) {
    setbacks_.clear();
    on(Tick{});
  }

  void on(const Posted& posted) {
    const AlertId rule{posted.rule};
    Post post = under_way_.at(rule);
    Notice& notice = post.notice;
    notice.delivery = Delivery::Delivered;
    notice.problem.clear();
    if (!posted.result) {
      ++controller_->vitals->failed_posts;
      const bool hopeful =
          posted.result.error().fault == Fault::Unavailable && self_.now() - notice.time < longest_delivery;
      notice.delivery = hopeful ? Delivery::Pending : Delivery::Failed;
      notice.problem = posted.result.error().message;
    }
    const auto then = [this, rule, settled = notice.delivery != Delivery::Pending](const Result<>& stored) {
      under_way_.erase(rule);
      Setback& setback = setbacks_[rule];
      setback.until = self_.uptime() + pause_after(++setback.failures);
      if (stored && settled) setbacks_.erase(rule);
      self_.tell_self(Tick{});
    };
    transactions_.add(
        {.decide = [post](const Snapshot& snapshot) { return settle_post(snapshot, post); }, .then = then});
  }

  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const {
    return {{"posting", fact(under_way_.size())}, {"failing", fact(setbacks_.size())}};
  }

 private:
  struct Setback {
    unsigned failures = 0;
    Uptime until;
  };

  void dispatch(const std::vector<Post>& posts) {
    Uptime due = Uptime::max();
    for (const Post& post : posts) {
      const AlertId rule = post.rule.id;
      if (const auto setback = setbacks_.find(rule);
          setback != setbacks_.end() && setback->second.until > self_.uptime()) {
        due = std::min(due, setback->second.until);
        continue;
      }
      if (!under_way_.emplace(rule, post).second) continue;
      const Reply<> done([self = self_, rule](Result<> result) {
        self.tell_self(Posted{.rule = rule.value, .result = std::move(result)});
      });
      post.notice.delivery == Delivery::Pending ? controller_->deliver(post.rule, post.notice, done)
                                                : done(failure(Fault::NotFound, "it has expired"));
    }
    timer_ = due == Uptime::max() ? nullptr : self_.after<Tick>(due - self_.uptime());
  }

  Self<CourierActor> self_;
  const Controller* controller_;
  Transactions<CourierActor> transactions_;
  std::map<AlertId, Post> under_way_;
  std::map<AlertId, Setback> setbacks_;
  bool looking_ = false;
  bool again_ = false;
  Lifetime timer_;
};

}  // namespace

void start_courier(Directory& directory, const Controller* controller) {
  start_actor<CourierShell>(directory, courier_address(), cluster_address().name, controller);
}

}  // namespace troupe
