#pragma once

#include <functional>
#include <mutex>
#include <string>

namespace troupe {

// The receiver of one end of a Link, which any thread may replace or call.
class Receiver {
 public:
  void set(std::function<void(std::string)> receive);
  void hand(std::string frame);

 private:
  std::mutex mutex_;
  std::function<void(std::string)> receive_;
};

}  // namespace troupe
