#include "runtime/posix/worker.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/posix/files.hpp"

namespace troupe {

class Worker::Loop {
 public:
  using Steady = std::chrono::steady_clock;
  using TimerKey = std::pair<Steady::time_point, std::uint64_t>;

  Loop() : poller_(epoll_create1(EPOLL_CLOEXEC)), bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!poller_ || !bell_) throw Failure(system_failure("cannot start a thread").value());
    watch(bell_.get(), [this] {
      eventfd_t rings = 0;
      eventfd_read(bell_.get(), &rings);
    });
  }

  void post(Job job) {
    const std::scoped_lock lock(mutex_);
    if (stopping_) return;
    jobs_.push_back(std::move(job));
    if (jobs_.size() == 1) ring();
  }

  TimerKey add_timer(Duration delay, Job job) {
    const std::scoped_lock lock(mutex_);
    const TimerKey key{Steady::now() + delay, ++timers_made_};
    timers_.emplace(key, std::move(job));
    if (key.first < wakes_at_) ring();
    return key;
  }

  // Returns the job, so that it is destroyed outside the lock.
  Job remove_timer(const TimerKey& key) {
    const std::scoped_lock lock(mutex_);
    auto timer = timers_.extract(key);
    return timer ? std::move(timer.mapped()) : nullptr;
  }

  void watch(int fd, Job readable) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
    epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &event);
    handlers_[fd] = std::move(readable);
  }

  void unwatch(int fd) {
    epoll_ctl(poller_.get(), EPOLL_CTL_DEL, fd, nullptr);
    handlers_.erase(fd);
  }

  void stop() {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    ring();
  }

  void run() {
    for (bool last = false; !last;) {
      wait();
      for (Job& job : take_jobs(last)) std::exchange(job, nullptr)();
      // One at a time, since a job or a timer may cancel another that is due.
      for (const auto now = Steady::now(); const Job timer = take_timer(now);) timer();
    }
  }

 private:
  void ring() const { eventfd_write(bell_.get(), 1); }

  int timeout() {
    const std::scoped_lock lock(mutex_);
    wakes_at_ = timers_.empty() ? Steady::time_point::max() : timers_.begin()->first.first;
    if (timers_.empty()) return -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(wakes_at_ - Steady::now());
    return static_cast<int>(std::clamp<std::chrono::milliseconds>(left, 0ms, 1h).count());
  }

  void wait() {
    std::array<epoll_event, 64> events{};
    const int count = epoll_wait(poller_.get(), events.data(), events.size(), timeout());
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const auto handler = handlers_.find(int{event.data.fd});
      // A copy, because the handler may remove itself.
      if (handler != handlers_.end()) Job(handler->second)();
    }
  }

  std::vector<Job> take_jobs(bool& last) {
    const std::scoped_lock lock(mutex_);
    last = stopping_;
    return std::exchange(jobs_, {});
  }

  Job take_timer(Steady::time_point now) {
    const std::scoped_lock lock(mutex_);
    if (timers_.empty() || timers_.begin()->first.first > now) return nullptr;
    return std::move(timers_.extract(timers_.begin()).mapped());
  }

  Fd poller_;
  Fd bell_;
  std::map<int, Job> handlers_;

  std::mutex mutex_;
  std::vector<Job> jobs_;
  std::map<TimerKey, Job> timers_;
  std::uint64_t timers_made_ = 0;
  Steady::time_point wakes_at_ = Steady::time_point::max();
  bool stopping_ = false;
};

Worker::Worker(const char* name)
    : loop_(std::make_shared<Loop>()), thread_([loop = loop_, name] {
        prctl(PR_SET_NAME, name);
        loop->run();
      }) {}

void Worker::post(Job job) { loop_->post(std::move(job)); }

Lifetime Worker::after(Duration delay, Job job) {
  return on_drop([key = loop_->add_timer(delay, std::move(job)), weak = std::weak_ptr(loop_)] {
    if (const auto loop = weak.lock()) loop->remove_timer(key);
  });
}

void Worker::watch(int fd, Job readable) { loop_->watch(fd, std::move(readable)); }
void Worker::unwatch(int fd) { loop_->unwatch(fd); }

void Worker::stop() {
  loop_->stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace troupe
