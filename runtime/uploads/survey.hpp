#pragma once

#include <vector>

#include "runtime/posix/files.hpp"

namespace troupe {

inline constexpr Bytes largest_upload = one_mebibyte * 512;  // Unpacked.
inline constexpr std::size_t most_upload_files = 100'000;

struct UploadEntry {
  enum class Kind : std::uint8_t { File, Program, Folder, Link };

  std::string path;  // Within the folder.
  Kind kind = Kind::File;
  Bytes size;
};

// What git would not ignore there, by path, and without `.git`. It throws Failure past the limits.
std::vector<UploadEntry> survey_upload(const Path& given);

}  // namespace troupe
