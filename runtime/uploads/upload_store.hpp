#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "runtime/model/ids.hpp"
#include "runtime/uploads/survey.hpp"

namespace troupe {

inline constexpr Bytes largest_upload_piece = one_mebibyte * 4;

// The controller's uploads: one file for each, named by its digest. Any thread may call it, and it throws
// Failure.
class UploadStore {
 public:
  explicit UploadStore(Path folder) : folder_(std::move(folder)) {}

  // Its size, if it is whole. That keeps it for an hour, in which a task can come to use it.
  std::optional<Bytes> claim(const std::string& digest) const;

  // Whether this user has sent all of it lately. Knowing a digest must not open another's files.
  [[nodiscard]] bool was_sent(const UserName& sender, const std::string& digest) const;
  // Pieces come in order, and may be repeated. Whether it is now whole, and synced.
  bool append(const UserName& sender, const std::string& digest, Bytes offset, Bytes size,
              std::string_view bytes) const;

  // Empty at its end.
  [[nodiscard]] std::string read(const std::string& digest, std::uint64_t offset) const;

  // Deletes those that are not `used`, and were not claimed for an hour.
  void sweep(const std::function<bool(const std::string& digest)>& used) const;

 private:
  [[nodiscard]] Path path_of(const std::string& digest) const;

  Path folder_;
  mutable std::mutex mutex_;  // Between claiming and deleting.
  mutable std::map<std::pair<UserName, std::string>, std::chrono::steady_clock::time_point> sent_;
};

}  // namespace troupe
