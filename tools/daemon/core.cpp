#include "tools/daemon/core.hpp"

#include <unistd.h>

#include <thread>

#include "persistence/backup/backup.hpp"
#include "persistence/records/audit.hpp"
#include "persistence/records/cluster.hpp"
#include "runtime/base/version.hpp"
#include "runtime/posix/disk_use.hpp"
#include "tools/daemon/home_folders.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/catalog.hpp"
#include "tools/service/webhooks.hpp"

namespace troupe {

namespace {

std::unique_ptr<DiskStore> open_store(const Home& home, const HomeLock& lock) {
  check_store(home.store());
  // A controller that has lost the home's lock takes a moment to notice, and to let go of the store's.
  for (int tries = 0;; ++tries) {
    auto store = open_rocks_store(home.store(), [&lock] { return lock.held(); });
    if (store || tries == 50 || store.error().message.find("LOCK") == std::string::npos) {
      return must(std::move(store));
    }
    std::this_thread::sleep_for(100ms);
  }
}

std::string host_token(const Home& home) {
  std::string token(trim(read_file(home.token()).value_or("")));
  if (token.size() < 32) {
    token = SystemRandom().token();
    must(write_file(home.token(), token + "\n"));
  }
  return token;
}

}  // namespace

Core::Core(const Home& home, const HomeLock& lock)
    : store_(open_store(home, lock)),
      logs_(home.logs()),
      uploads_(home.uploads()),
      vault_(home.vault()),
      system_(std::make_unique<System>(clock_)) {
  service_.system = system_.get();
  service_.store = store_.get();
  service_.logs = &logs_;
  service_.clock = &clock_;
  service_.errands = &errands_;
  service_.trials = &trials_;
  service_.files = &files_;
  service_.uploads = &uploads_;
  service_.vault = &vault_;
  service_.identity = {.pid = {getpid()},
                       .version = std::string(version()),
                       .socket = home.socket(),
                       .home = home.root,
                       .started_at = clock_.now()};
  service_.household = {.host = user_name(geteuid())};
  service_.host_token = host_token(home);
  service_.home_of = [host = service_.household.host, homes = std::make_shared<HomeFolders>()](
                         const UserName& user) { return user == host ? home_folder() : homes->of(user); };
  service_.in_background = [this](std::function<void()> job) { chores_.post(std::move(job)); };
  service_.search = [this](std::function<void()> job) { searches_.post(std::move(job)); };
  service_.reckon = [this](std::function<void()> job) { reports_.post(std::move(job)); };
  service_.store_size = [folder = home.store()] { return disk_use(folder); };
  service_.back_up = [this, root = home.root](const std::string& folder) {
    take_backup(*store_, root, folder);
  };
}

void Core::start(const ClusterConfig& config, bool given, bool paused,
                 std::function<Link&(const NodeName&)> link_to) {
  Boot boot = plan_boot(*store_->snapshot(), config);
  if (given) {
    if (auto fits = check_config(*store_->snapshot(), config, false); !fits) {
      throw Failure(fits.error().fault,
                    fits.error().message + ", after resuming with no configuration given");
    }
    boot.batch.push_back(write_config(config));
    AuditEntry entry = entry_for(service_, service_.household.host, "start-up", "applyConfiguration");
    if (read_config(*store_->snapshot()) != config) write_trail(boot.batch, std::move(entry));
  }
  must(answer_to([&](const Reply<>& done) { store_->write(std::move(boot.batch), done); }).get());
  epoch_ = boot.epoch;
  system_->run_controller({.store = store_.get(),
                           .logs = &logs_,
                           .config = with_team_rules(config, read_team_rules(*store_->snapshot())),
                           .epoch = epoch_,
                           .paused = paused,
                           .link_to = std::move(link_to),
                           .user = service_.household.host,
                           .new_secret = [] { return SystemRandom().token(); },
                           .surveys = true,
                           .deliver = std::bind_front(post_notice, std::cref(service_))});
  settle();
  files_.post([this] { sweep(); });
}

void Core::sweep() {
  std::ignore = guarded([&] { sweep_uploads(service_); });
  sweep_audit(service_);
  sweep_ = files_.after(1h, [this] { sweep(); });
}

void Core::halt() {
  // Timers may call into the actor system, and the actors into every port.
  service_.closed = true;
  searches_.stop();
  reports_.stop();
  chores_.stop();
  errands_.stop();
  trials_.stop();
  files_.stop();
  clock_.stop();
  system_.reset();
}

void Core::settle() {
  using Ids = std::vector<TaskId>;
  // Admission answers in order, also to a submission of nothing. It may not have been started yet.
  for (int tries = 0; tries < 5000; ++tries) {
    if (answer_to<Ids>([&](const Reply<Ids>& done) { system_->submit({}, "", {}, done); }).get()) return;
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace troupe
