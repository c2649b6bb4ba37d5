#pragma once

#include "runtime/posix/files.hpp"

namespace troupe {

// A file in the user's editor. It is deleted only by `discard`, so that no failure loses what was typed.
class EditedFile {
 public:
  // Returns when the editor has ended. It throws Failure.
  explicit EditedFile(const std::string& content);

  [[nodiscard]] const Path& path() const { return path_; }
  void discard() const;

 private:
  Path path_;
};

}  // namespace troupe
