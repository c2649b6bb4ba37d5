#include "actors/agent/messages.hpp"
#include "actors/common/shell.hpp"
#include "runtime/monitoring/run_tracker.hpp"

namespace troupe {
namespace {

// Reads the machine's runs in batches, one at a time. With no run, it has no timer.
class SamplerShell {
 public:
  SamplerShell(Self<SamplerActor> self, const Machine* machine)
      : self_(std::move(self)), host_(*machine->host), agent_(agent_address(machine->name)) {
    self_.send(agent_, SamplerUp{});
  }

  void on(const Subjects& subjects) {
    auto before = std::exchange(runs_, {});
    for (const WatchedRun& subject : subjects.all) {
      runs_.insert(before.extract(subject.key));
      track(subject);
    }
    plan();
  }

  void on(const SampleLast& last) {
    for (const WatchedRun& subject : last.subjects) {
      track(subject);
      ended_.push_back(subject.key);
    }
    plan();
  }

  void on(SampleDue /*due*/) {
    if (reading_) return;
    std::vector<ReadingRequest> requests;
    for (const auto& [key, run] : runs_) {
      // Those that are nearly due come along, so that a node's runs fall into step.
      if (run.due() - (run.interval() / 2) <= self_.uptime()) requests.push_back(run.request());
    }
    read(std::move(requests), {});
  }

  void on(const Readings& readings) {
    reading_ = false;
    Sampled sampled{.last_of = readings.last_of};
    std::vector<RunKey> read;
    bool news = !readings.last_of.empty();
    bool usage_due = news;
    for (const Reading& reading : readings.result.value_or(std::vector<Reading>{})) {
      const auto run = runs_.find(reading.key);
      if (run == runs_.end()) continue;
      run->second.take(reading, self_.uptime(), self_.now());
      news = news || run->second.has_news();
      usage_due = usage_due || run->second.usage_due();
      read.push_back(reading.key);
    }
    for (const RunKey& key : read) {
      if (news) sampled.samples.emplace_back(key, runs_.at(key).report());
      if (auto usage = usage_due ? runs_.at(key).take_usage() : std::nullopt)
        sampled.usage.push_back(std::move(*usage));
    }
    if (news || !sampled.usage.empty()) self_.send(agent_, std::move(sampled));
    if (readings.result) {
      plan();
    } else {
      self_.warn(readings.result.error().message);
      timer_ = self_.after<SampleDue>(1s);
    }
  }

  [[nodiscard]] Facts facts() const {
    return {{"runs", fact(runs_.size())}, {"sampling", fact(timer_ != nullptr)}};
  }

 private:
  void track(const WatchedRun& subject) {
    const bool just_started = self_.now() - subject.started_at < 1s;
    runs_.try_emplace(subject.key, subject, self_.uptime(), just_started)
        .first->second.update(subject, self_.uptime());
  }

  void plan() {
    if (reading_) return;
    if (!ended_.empty()) {
      std::vector<ReadingRequest> requests;
      for (const RunKey& key : ended_) {
        if (const auto run = runs_.find(key); run != runs_.end()) requests.push_back(run->second.request());
      }
      read(std::move(requests), std::exchange(ended_, {}));
      return;
    }
    Uptime due = Uptime::max();
    for (const auto& [key, run] : runs_) due = std::min(due, run.due());
    timer_ = runs_.empty() ? nullptr : self_.after<SampleDue>(std::max(due - self_.uptime(), Duration{}));
  }

  void read(std::vector<ReadingRequest> requests, const std::vector<RunKey>& last_of) {
    reading_ = true;
    host_.read(std::move(requests), Reply<std::vector<Reading>>([self = self_, last_of](auto result) {
                 self.tell_self(Readings{.result = std::move(result), .last_of = last_of});
               }));
  }

  Self<SamplerActor> self_;
  Host& host_;
  Address<AgentActor> agent_;
  std::map<RunKey, RunTracker> runs_;
  std::vector<RunKey> ended_;
  bool reading_ = false;
  Lifetime timer_;
};

}  // namespace

// It has no parent, so it is revived by itself.
void start_sampler(Directory& directory, const Machine* machine) {
  start_actor<SamplerShell>(directory, sampler_address(machine->name), "", machine);
}

}  // namespace troupe
