#include "runtime/link/shipping_host.hpp"

#include <algorithm>

#include "runtime/base/rare.hpp"

namespace troupe {

namespace {

constexpr std::size_t smallest_batch = 16384;
constexpr std::size_t largest_batch = std::size_t{1} << 20U;
constexpr std::size_t most_parcels = 256;

}  // namespace

void ShippingHost::attach(const RunKey& run, std::function<void(RunStatus)> observe) {
  dock_.post([this, run, observe = std::move(observe)] { runs_[run].observe = observe; });
  inner().attach(run, [this, run](const RunStatus& status) {
    dock_.post([this, run, status] { follow(run, status); });
  });
}

void ShippingHost::discard(const RunKey& run, Reply<> done) {
  dock_.post([this, run] {
    runs_.erase(run);
    grown_.erase(run);
  });
  inner().discard(run, std::move(done));
}

void ShippingHost::follow(const RunKey& key, RunStatus status) {
  const auto found = runs_.find(key);
  if (found == runs_.end()) return;
  Run& run = found->second;
  run.status = status;
  if (status.exit && (!status.started || dock_.size(key) == 0)) run.complete = true;
  if (!run.complete) status.exit.reset();
  run.observe(status);
  if (run.complete || !status.started) return;
  const auto grown = [this, key] {
    dock_.post([this, key] {
      if (runs_.contains(key)) grown_.insert(key);
      ship();
    });
  };
  if (!run.watch) run.watch = dock_.watch(key, grown);
  grown();
}

// In turn, and a quarter of the batch at most for each, so that a flood leaves room for the others.
std::vector<LogParcel> ShippingHost::pack() {
  std::vector<LogParcel> parcels;
  for (std::size_t packed = 0; packed < batch_size_ && parcels.size() < most_parcels && !grown_.empty();) {
    const auto next = grown_.upper_bound(last_served_);
    const RunKey key = last_served_ = grown_.extract(next == grown_.end() ? grown_.begin() : next).value();
    const Run& run = runs_.at(key);
    if (run.complete) continue;
    const std::uint64_t size = dock_.size(key);
    if (run.offset >= size && !run.status.exit) continue;
    // What cannot be read now is tried again after the pause that follows a parcel with no effect.
    LogParcel parcel{.run = key,
                     .offset = run.offset,
                     .chunk = dock_.read(key, run.offset, batch_size_ / 4),
                     .ended = run.status.exit.has_value()};
    parcel.last = parcel.ended && run.offset + parcel.chunk.bytes.size() >= size;
    packed += parcel.chunk.bytes.size() + (parcel.chunk.marks.size() * sizeof(LogMark));
    parcels.push_back(std::move(parcel));
  }
  return parcels;
}

void ShippingHost::ship() {
  if (busy_) return;
  std::vector<LogParcel> parcels = pack();
  if (parcels.empty()) return;
  busy_ = true;
  sent_at_ = dock_.uptime();
  std::vector<LogParcel> expected;  // Each with the offset at which it ends.
  expected.reserve(parcels.size());
  for (const LogParcel& parcel : parcels) {
    expected.push_back(
        {.run = parcel.run, .offset = parcel.offset + parcel.chunk.bytes.size(), .last = parcel.last});
  }
  carrier_(std::move(parcels), Reply<std::vector<LogReceipt>>([this, expected](const auto& receipts) {
             dock_.post([this, expected, receipts] { delivered(expected, receipts); });
           }));
}

void ShippingHost::delivered(const std::vector<LogParcel>& parcels,
                             const Result<std::vector<LogReceipt>>& receipts) {
  // Heartbeats share the connection, so on a slow one a batch must be small.
  const Duration took = dock_.uptime() - sent_at_;
  if (took > 80ms) batch_size_ = std::max(batch_size_ / 2, smallest_batch);
  if (took < 20ms && receipts) batch_size_ = std::min(batch_size_ * 2, largest_batch);

  bool progress = false;
  for (std::size_t index = 0; index < parcels.size(); ++index) {
    const LogParcel& parcel = parcels[index];
    const auto found = runs_.find(parcel.run);
    if (found == runs_.end()) continue;
    grown_.insert(parcel.run);
    if (!receipts || index >= receipts->size()) continue;
    Run& run = found->second;
    const LogReceipt& receipt = (*receipts)[index];
    if (!receipt.unwanted && receipt.size < run.offset) reached(Rare::LogResumed);
    run.complete = receipt.unwanted || (parcel.last && receipt.size >= parcel.offset);
    progress = std::exchange(run.offset, receipt.size) != receipt.size || run.complete || progress;
    if (run.complete) run.observe(run.status);
  }
  const auto resume = [this] {
    busy_ = false;
    ship();
  };
  if (progress) {
    resume();
  } else {
    pause_ = dock_.after(100ms, resume);
  }
}

}  // namespace troupe
