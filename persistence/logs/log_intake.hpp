#pragma once

#include <array>
#include <functional>

#include "runtime/base/reply.hpp"
#include "runtime/model/log_parcel.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// Stores the pieces of logs that nodes send.
class LogIntake {
 public:
  using Belongs = std::function<bool(const RunKey&, const NodeName&)>;

  LogIntake(Path root, Belongs belongs) : root_(std::move(root)), belongs_(std::move(belongs)) {}

  // A receipt for each parcel, in order.
  void take(NodeName from, std::vector<LogParcel> parcels, Reply<std::vector<LogReceipt>> done);

 private:
  [[nodiscard]] LogReceipt store(const NodeName& from, const LogParcel& parcel) const;

  Path root_;
  Belongs belongs_;
  // A gang's logs end together, and its restart waits for them all.
  std::array<Worker, 4> syncers_{Worker("log-sync"), Worker("log-sync"), Worker("log-sync"),
                                 Worker("log-sync")};
  std::size_t syncs_ = 0;  // Only on the writer's thread.
  Worker writer_{"log-intake"};
};

}  // namespace troupe
