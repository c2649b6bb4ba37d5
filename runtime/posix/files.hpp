#pragma once

#include <sys/types.h>

#include <cerrno>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/base/quantity.hpp"
#include "runtime/base/result.hpp"

namespace troupe {

using Path = std::filesystem::path;

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

// Empty on failure.
Pipe make_pipe();

// "WHAT: the system's message"
tl::unexpected<Error> system_failure(const std::string& what, int code = errno);

// Closed on exec, and private to the user if it is created. On failure it is empty, and errno is set.
Fd open_file(const Path& path, int flags);

// Stops after `most` bytes.
Result<std::string> read_all(int fd, const std::string& name,
                             std::size_t most = std::numeric_limits<std::size_t>::max());
Result<std::string> read_file(const Path& path, std::size_t most = std::numeric_limits<std::size_t>::max());
// Fewer bytes only at the end of the file, or on an error.
std::string read_at(int fd, std::uint64_t offset, std::size_t most);

// How many bytes were written; if not all, errno says why.
std::size_t write_all(int fd, std::string_view bytes);
Result<> write_file(const Path& path, std::string_view content);

// A file that has no name and is on no disk. On failure it is empty, and errno is set.
Fd memory_file(const char* name, std::string_view content);

// The path by which this process reaches an open file.
inline std::string path_through(const Fd& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

// Whole or not at all, and synced.
Result<> replace_file(const Path& path, std::string_view content);

// What an ordinary user may still write there; very much if the file system does not say.
Bytes free_space(const Path& path);

// With its parents; those that it creates are private to the user.
Result<> make_folder(const Path& path);
Result<> sync_folder(const Path& path);
// Also where a program took away its own write permission.
Result<> remove_tree(const Path& path);

}  // namespace troupe
