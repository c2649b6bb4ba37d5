#pragma once

#include "tools/home/home.hpp"

namespace troupe {

enum class Tenancy : std::uint8_t {
  Lasting,
  Passing,  // It ends by itself, so others wait longer for it. It waits for nobody.
  Standby,  // It waits for nobody, since it will ask again.
};

class HomeLock {
 public:
  HomeLock(Path path, Fd file)
      : path_(std::move(path)), file_(std::move(file)), content_(read_at(file_.get(), 0, 128)) {}

  // False once the file was deleted or replaced, or a file server has given the lock to another.
  [[nodiscard]] bool held() const;
  // The lock then lasts until the process ends, which is what `down` waits for.
  void keep_for_good() const;

 private:
  Path path_;
  Fd file_;
  std::string content_;
};

// Makes this process the only daemon of the home. Conflict if there is another.
Result<HomeLock> lock_home(const Home& home, Tenancy tenancy);

// No other daemon starts until the result is closed.
Fd await_unlocked(const Home& home);

}  // namespace troupe
