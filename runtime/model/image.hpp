#pragma once

#include <string>

#include "runtime/base/names.hpp"
#include "runtime/base/result.hpp"
#include "runtime/base/strong.hpp"
#include "runtime/base/text.hpp"

namespace troupe {

using ImageDigest = Strong<struct ImageDigestTag, std::string>;  // sha256:…

struct ImageName {
  // A Path is a layout or an archive, whichever is there.
  enum class Kind : std::uint8_t { Registry, Layout, OciArchive, DockerArchive, Path };

  Kind kind = Kind::Registry;
  std::string place;    // The repository, or the path.
  std::string version;  // ":TAG", "@DIGEST" or nothing.

  // The host of its repository.
  [[nodiscard]] std::string registry() const;
  [[nodiscard]] std::string written() const;
};

Result<ImageName> parse_image(std::string_view written);

// What an image says about how it is run.
struct ImageConfig {
  Strings argv;  // Its entry point and command.
  Strings env;   // NAME=VALUE
  std::string workdir;
  std::size_t entry_words = 0;  // How many of `argv` are the entry point.
};

}  // namespace troupe
