#include "tools/daemon/workshop.hpp"

#include "runtime/base/version.hpp"
#include "runtime/machine/machine.hpp"
#include "tools/daemon/process.hpp"

namespace troupe {

Workshop::Workshop(const AgentOptions& options, const Membership& membership, Uplink& uplink)
    : options_(options),
      name_(membership.name()),
      leaves_at_(options.farewell ? std::optional(options.farewell->evict) : std::nullopt),
      setting_{.runs = options.home.runs(name_),
               .scratch = options.scratch,
               .shared_account = options.shared_account,
               .cache = options.home.cache()},
      caretaker_(setting_, options.home.runs({})),
      host_(setting_, threads_, random_),
      shipping_(options.lodger ? static_cast<Host&>(lodger_) : host_, dock_,
                std::bind_front(&Uplink::ship, &uplink)),
      profile_(detect(options.address.value_or(""))),
      system_(std::make_unique<System>(clock_)) {
  system_->run_agent({.name = name_,
                      .epoch = membership.next_epoch(),
                      .host = &shipping_,
                      .link = &uplink,
                      .remote = true,
                      .profile = profile_,
                      .cards = caretaker_.sight().cards});
  setting_.supplier->set(std::bind_front(&Uplink::fetch, &uplink));
  caretaker_.start([this](const MachineWatch::Sight& sight) {
    const std::scoped_lock lock(mutex_);
    profile_.condition = sight.condition;
    system_->describe(name_, profile_, sight.cards);
  });
}

Workshop::~Workshop() {
  halt();
  threads_.stop();
}

void Workshop::look_again(const std::optional<std::string>& address) {
  const std::scoped_lock lock(mutex_);
  const Profile now = detect(address.value_or(profile_.address));
  if (std::exchange(profile_, now) != now) system_->describe(name_, now, caretaker_.sight().cards);
}

void Workshop::announce_leaving(Time at) {
  const std::scoped_lock lock(mutex_);
  profile_.leaves_at = leaves_at_ = at;
  system_->describe(name_, profile_, caretaker_.sight().cards);
  lodger_.signalled(wall_time());
}

void Workshop::stop_replicas(Duration grace) {
  for (const FoundRun& run : runs()) {
    host_.stop(run.key);
    host_.kill_after(run.key, grace);
  }
}

void Workshop::stop_everything(std::optional<Duration> grace, const std::function<bool()>& enough) {
  halt();
  const auto all_gone = answer_to([&](const Reply<>& done) {
    const Lifetime remaining = on_drop([done] { done({}); });
    for (const FoundRun& run : runs()) {
      host_.attach(run.key, [this, key = run.key, remaining](const RunStatus& status) {
        status.started && !status.exit
            ? host_.stop(key)
            : host_.discard(key, Reply<>([remaining](const Result<>& /*either*/) {}));
      });
      host_.stop(run.key);
      if (grace) host_.kill_after(run.key, *grace);
    }
  });
  while (all_gone.wait_for(50ms) == std::future_status::timeout && !enough()) {
  }
}

Profile Workshop::detect(const std::string& address) const {
  Capacity machine = detect_machine();
  machine.disk = disk_size(options_.scratch.empty() ? options_.home.root : options_.scratch);
  return {.pool = options_.pool,
          .address = address,
          .network_group = options_.network_group,
          .capacity = must(local_config(options_.sizes, machine)).nodes.at(0).capacity,
          .version = std::string(version()),
          .condition = caretaker_.sight().condition,
          .leaves_at = leaves_at_};
}

std::vector<FoundRun> Workshop::runs() {
  using Runs = std::vector<FoundRun>;
  return must(answer_to<Runs>([&](const Reply<Runs>& done) { host_.list(done); }).get());
}

void Workshop::halt() {
  caretaker_.stop();
  setting_.supplier->set(nullptr);
  clock_.stop();
  system_.reset();
  shipping_.close();
}

}  // namespace troupe
