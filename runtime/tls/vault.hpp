#pragma once

#include <mutex>

#include "runtime/posix/files.hpp"

namespace troupe {

// Encrypts secrets with a key that is in a file of its own, and is made when it is first needed. Any thread
// may call it, and it throws Failure.
class Vault {
 public:
  explicit Vault(Path file) : file_(std::move(file)) {}

  // `label` is not hidden, but must be the same to open it, so that no record can pass for another.
  std::string seal(std::string_view plain, std::string_view label);
  std::string open(std::string_view sealed, std::string_view label);

  // A key that follows from the label, and tells nothing of any other.
  std::string derive(std::string_view label);

 private:
  std::string key_for(std::string_view purpose);

  Path file_;
  std::mutex mutex_;
  std::string key_;
};

}  // namespace troupe
