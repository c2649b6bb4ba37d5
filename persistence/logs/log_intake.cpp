#include "persistence/logs/log_intake.hpp"

#include <algorithm>

#include "runtime/link/log_copy.hpp"
#include "runtime/posix/log_files.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

LogReceipt LogIntake::store(const NodeName& from, const LogParcel& parcel) const {
  if (!belongs_(parcel.run, from)) return {.unwanted = true};
  const LogFiles files(root_, parcel.run);
  return take_parcel(
      parcel,
      {.size = [&] { return files.size(); },
       .has_room = [&] { return has_room_for_logs(LogFiles::folder(root_, parcel.run.task)); },
       .extend = [&](const LogChunk& chunk) { return files.extend(files.size(), chunk).has_value(); }},
      wall_time());
}

void LogIntake::take(NodeName from, std::vector<LogParcel> parcels, Reply<std::vector<LogReceipt>> done) {
  writer_.post([this, from = std::move(from), parcels = std::move(parcels), done = std::move(done)] {
    std::vector<RunKey> complete;
    const auto receipts = guarded([&] {
      std::vector<LogReceipt> each;
      for (const LogParcel& parcel : parcels) {
        if (!each.emplace_back(store(from, parcel)).unwanted && parcel.last) complete.push_back(parcel.run);
      }
      return each;
    });
    if (complete.empty()) {
      done(receipts);
      return;
    }
    // On another thread, so that other nodes' lines do not wait for the disk.
    syncers_.at(syncs_++ % syncers_.size()).post([this, complete, receipts, done] {
      done(guarded([&] {
        for (const RunKey& run : complete) must(LogFiles(root_, run).sync());
        return must(receipts);
      }));
    });
  });
}

}  // namespace troupe
