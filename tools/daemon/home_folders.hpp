#pragma once

#include <map>
#include <mutex>

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

// Users' home folders, remembered for a minute: a directory service takes longer than the rest of a
// submission. Any thread may call it.
class HomeFolders {
 public:
  std::string of(const UserName& user);

 private:
  std::mutex mutex_;
  std::map<UserName, std::string> known_;
  Uptime forget_at_;
};

}  // namespace troupe
