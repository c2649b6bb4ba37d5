#pragma once

#include <optional>

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// What a shim is given when it starts. Its arguments are the run's folder and the root of the logs.
enum ShimDescriptor : std::uint8_t {
  LaunchFd = 3,     // The encoded Launch.
  ControlFd = 4,    // The listening control socket.
  ImageFd = 5,      // The shim's own executable.
  FirstHoldFd = 6,  // From here on, claims on ports and on the image, which last as long as the shim.
};

struct RunRecord {
  std::optional<StartMarker> marker;  // Empty if the shim died while it wrote it.
  std::optional<Exit> exit;
};

// The files of one run on its node.
class RunFolder {
 public:
  explicit RunFolder(Path path) : path_(std::move(path)) {}

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path control() const { return path_ / "control"; }
  // Where the files that the program sees are: here, or in a folder elsewhere that `annex_link` names.
  [[nodiscard]] Path annex() const;
  [[nodiscard]] Path annex_link() const { return path_ / "annex"; }
  [[nodiscard]] Path scratch() const { return annex() / "scratch"; }
  [[nodiscard]] Path hostfile() const { return annex() / "hostfile"; }

  [[nodiscard]] Path upload() const { return annex() / "upload"; }
  [[nodiscard]] Path layer() const { return annex() / "layer"; }
  [[nodiscard]] Path bundle() const { return path_ / "bundle"; }

  // Fails with Conflict if the run was ever started. It also takes the disk space for the exit, so that a
  // full disk cannot lose that.
  [[nodiscard]] Result<> write_marker(const StartMarker& marker) const;
  [[nodiscard]] Result<> write_exit(const Exit& exit) const;
  // Empty if the run was never started.
  [[nodiscard]] Result<std::optional<RunRecord>> read() const;

 private:
  [[nodiscard]] Path record() const { return path_ / "record"; }

  Path path_;
};

}  // namespace troupe
