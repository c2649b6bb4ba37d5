#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "actors/controller/monitors.hpp"

namespace troupe {
namespace {

// Keeps one write in flight. All that arrives meanwhile becomes the next, and shares its sync. Each
// sender waits for its answer before it commits again, which bounds the queue.
class JournalShell {
 public:
  JournalShell(Self<JournalActor> self, const Controller* controller)
      : self_(std::move(self)), store_(*controller->store), vitals_(*controller->vitals) {
    store_.read([drained = self_.reply<Loaded<void>>()](const Snapshot& /*snapshot*/) { drained({}); });
  }

  // The Journal before this one may have left a write whose watchers were never woken.
  void on(const Loaded<void>& /*drained*/) { announce({.unknown = true}); }

  void on(Commit commit) {
    waiting_.push_back(std::move(commit));
    advance();
  }

  void on(Read read) {
    reads_.push_back(std::move(read));
    advance();
  }

  void on(const Written& written) {
    Committed committed;
    for (const Commit& commit : std::exchange(writing_, {})) {
      commit.done(written.result);
      committed.tasks.insert(committed.tasks.end(), commit.tasks.begin(), commit.tasks.end());
    }
    vitals_.syncs.add(self_.uptime() - began_);
    if (!written.result) ++vitals_.failed_syncs;
    // A write that failed may have been stored all the same, and be the last of its task.
    announce(std::move(committed));
    advance();
  }

  [[nodiscard]] Facts facts() const {
    return {{"commits_syncing", fact(writing_.size())},
            {"commits_waiting", fact(waiting_.size())},
            {"reads_waiting", fact(reads_.size())}};
  }

 private:
  void announce(Committed committed) const {
    if (committed.unknown || !committed.tasks.empty()) self_.send(alerts_address(), committed);
    self_.send(feed_address(), std::move(committed));
  }

  void advance() {
    if (writing_.empty() && !waiting_.empty()) {
      writing_ = std::exchange(waiting_, {});
      Batch group;
      for (Commit& commit : writing_) std::ranges::move(commit.batch, std::back_inserter(group));
      began_ = self_.uptime();
      store_.write(std::move(group), self_.reply<Written>());
    }
    if (!waiting_.empty()) return;
    for (Read& read : std::exchange(reads_, {})) store_.read(std::move(read.job));
  }

  Self<JournalActor> self_;
  Store& store_;
  Vitals& vitals_;
  Uptime began_;
  std::vector<Commit> writing_;
  std::vector<Commit> waiting_;
  std::vector<Read> reads_;
};

}  // namespace

void start_journal(Directory& directory, const Controller* controller) {
  start_actor<JournalShell>(directory, journal_address(), cluster_address().name, controller);
}

}  // namespace troupe
