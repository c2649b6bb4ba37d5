#include "runtime/host/run_reader.hpp"

#include "runtime/host/confinement.hpp"
#include "runtime/host/folder_state.hpp"
#include "runtime/host/storage_use.hpp"
#include "runtime/host/tree_use.hpp"
#include "runtime/machine/nvml.hpp"
#include "runtime/monitoring/metrics_page.hpp"
#include "runtime/posix/accounts.hpp"
#include "runtime/posix/log_files.hpp"
#include "runtime/rpc/http_call.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_of_each_end = 16384;

void read_log(Reading& reading, const LogFiles& files, std::uint64_t from) {
  const std::uint64_t size = files.size();
  if (size <= from) return;
  if (size - from <= 2 * most_of_each_end) {
    reading.log = files.read(from, size - from).bytes;
    reading.log_size = from + reading.log.size();
    return;
  }
  // Only whole lines are joined: half of one could pass for a new one.
  const std::string head = files.read(from, most_of_each_end).bytes;
  const std::string tail = files.read(size - most_of_each_end, most_of_each_end).bytes;
  reading.log = head.substr(0, head.find_last_of("\r\n") + 1) + tail.substr(tail.find_first_of("\r\n") + 1);
  reading.log_size = size - most_of_each_end + tail.size();
}

std::optional<Served> scrape(const std::string& address, const MetricsPage& page) {
  HttpCall call{.server = must(parse_address(address, 0, "")),
                .path = page.path,
                .timeout = 3s,
                .most = largest_metrics_page};
  auto outcome = make_call(call);
  if (!outcome && !call.server.means_loopback()) {
    call.server.host = "127.0.0.1";
    outcome = make_call(call);
  }
  if (!outcome || outcome->status != 200) return std::nullopt;
  Served served = read_metrics_page(outcome->body, page);
  served.read_at = boot_time();
  return served;
}

Duration pause_for(const WatchedRun& subject) {
  return std::min<Duration>(subject.monitoring.hang_timeout / 100, 5s);
}

}  // namespace

Reading RunReader::read(const ReadingRequest& request, const RunFolder& folder, const Path& log_root) {
  const WatchedRun& subject = request.subject;
  Reading reading{.key = subject.key, .log_size = request.log_from};
  read_log(reading, LogFiles(log_root, subject.key), request.log_from);
  if (!subject.monitoring.output.empty()) reading.output = read_output(subject);
  if (subject.stopping) {
    reading.traffic = read_traffic(subject.key, {});
    return reading;
  }

  Run& run = runs_[subject.key];
  if (!run.marker) {
    run.marker = folder.read().value_or(std::nullopt).value_or(RunRecord{}).marker;
    run.packets = packet_counter_of(folder);
  }
  if (!run.marker) return reading;
  if (auto tree = measure_tree(run.marker->shim)) {
    if (tree->shares_memory) {
      tree->use.memory = run.memory.read(900ms, std::bind_front(proportional_memory, tree->processes))
                             .value_or(tree->use.memory);
    }
    reading.traffic = read_traffic(subject.key, tree->processes);
    reading.tree = std::move(tree->use);
  }
  if (const auto& page = subject.monitoring.page; page && !subject.page_at.empty()) {
    reading.served =
        run.page.read(subject.usage_interval - 100ms, std::bind_front(scrape, subject.page_at, *page));
  }
  reading.storage = run.storage.read(subject.storage_quota ? 900ms : 5s,
                                     [subject, folder, shim = run.marker->shim, logged = reading.log_size] {
                                       StorageUse use = measure_storage(subject, folder, shim);
                                       use.used += Bytes{static_cast<std::int64_t>(logged)};
                                       return use;
                                     });
  // A shared GPU may be busy with another task.
  if (const GpuUse& use = run.marker->gpus;
      !use.gpus.empty() && use.share == one_gpu && !nvml_cards().empty()) {
    reading.cards =
        run.gpus.read(std::min<Duration>(pause_for(subject), 900ms), std::bind_front(use_of_cards, use.gpus))
            .value_or(std::vector<CardUse>{});
  }
  return reading;
}

std::optional<Traffic> RunReader::read_traffic(const RunKey& key, const std::vector<Pid>& processes) {
  const auto& packets = runs_[key].packets;
  return packets ? packets->read() : traffic_.read(key, processes);
}

std::optional<FolderState> RunReader::read_output(const WatchedRun& subject) {
  runs_.try_emplace(subject.key);
  const auto survey = [subject, shared = shared_account_] {
    std::optional<FolderState> state;
    must(as_account(must(account_for(subject.owner, shared)), [&]() -> Result<> {
      state = survey_folder(subject.monitoring.output);
      return {};
    }));
    return state;
  };
  return outputs_[{subject.key.task, subject.key.attempt}].read(pause_for(subject), survey);
}

void RunReader::forget(const RunKey& key) {
  runs_.erase(key);
  traffic_.forget(key);
  const auto next = runs_.lower_bound({.task = key.task, .attempt = key.attempt, .run = {0}});
  if (next == runs_.end() || next->first.task != key.task || next->first.attempt != key.attempt) {
    outputs_.erase({key.task, key.attempt});
  }
}

}  // namespace troupe
