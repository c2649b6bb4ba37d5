#pragma once

#include "runtime/ports/host.hpp"

namespace troupe {

// A host that passes its orders on to another, and has its own say in what is reported of a run.
class HostDecorator : public Host {
 public:
  explicit HostDecorator(Host& host) : host_(host) {}

  void list(Reply<std::vector<FoundRun>> found) override { host_.list(std::move(found)); }
  void prepare(const PreparationStep& step, Reply<Prepared> done) override {
    host_.prepare(step, std::move(done));
  }
  void launch(Launch launch) override { host_.launch(std::move(launch)); }
  void renew(std::vector<RunKey> runs, Uptime until, Reply<> done) override {
    host_.renew(std::move(runs), until, std::move(done));
  }
  void stop(const RunKey& run) override { host_.stop(run); }
  void kill_after(const RunKey& run, Duration delay) override { host_.kill_after(run, delay); }
  void read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) override {
    host_.read(std::move(requests), std::move(done));
  }

 protected:
  [[nodiscard]] Host& inner() const { return host_; }

 private:
  Host& host_;
};

}  // namespace troupe
