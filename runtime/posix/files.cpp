#include "runtime/posix/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace troupe {

Fd::~Fd() {
  const int saved = errno;
  if (fd_ >= 0) close(fd_);
  errno = saved;
}

tl::unexpected<Error> system_failure(const std::string& what, int code) {
  Fault fault = Fault::Internal;
  if (code == ENOENT) fault = Fault::NotFound;
  if (code == ENOSPC || code == EDQUOT) fault = Fault::Storage;
  return failure(fault, what + ": " + std::generic_category().message(code));
}

Fd open_file(const Path& path, int flags) { return Fd(open(path.c_str(), flags | O_CLOEXEC, 0600)); }

Result<std::string> read_all(int fd, const std::string& name, std::size_t most) {
  std::string content;
  std::array<char, 16384> buffer{};
  while (content.size() < most) {
    const ssize_t count = read(fd, buffer.data(), std::min(buffer.size(), most - content.size()));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return system_failure("cannot read " + name);
    if (count > 0) content.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return content;
}

Result<std::string> read_file(const Path& path, std::size_t most) {
  const Fd file = open_file(path, O_RDONLY);
  if (!file) return system_failure("cannot read " + path.string());
  return read_all(file.get(), path.string(), most);
}

std::string read_at(int fd, std::uint64_t offset, std::size_t most) {
  std::string bytes(most, '\0');
  const ssize_t count = pread(fd, bytes.data(), most, static_cast<off_t>(offset));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::size_t write_all(int fd, std::string_view bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = write(fd, &bytes[done], bytes.size() - done);
    if (count < 0 && errno != EINTR) break;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

Result<> write_file(const Path& path, std::string_view content) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file || write_all(file.get(), content) != content.size()) {
    return system_failure("cannot write " + path.string());
  }
  return {};
}

Fd memory_file(const char* name, std::string_view content) {
  Fd file(memfd_create(name, MFD_CLOEXEC));
  if (!file || write_all(file.get(), content) != content.size() || lseek(file.get(), 0, SEEK_SET) != 0)
    return {};
  return file;
}

Pipe make_pipe() {
  std::array<int, 2> ends{-1, -1};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  return {.read = Fd(ends[0]), .write = Fd(ends[1])};
}

Result<> replace_file(const Path& path, std::string_view content) {
  const Path partial = path.string() + ".partial";
  const Fd file = open_file(partial, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file || write_all(file.get(), content) != content.size() || fsync(file.get()) != 0 ||
      rename(partial.c_str(), path.c_str()) != 0) {
    return system_failure("cannot write " + path.string());
  }
  return sync_folder(path.parent_path());
}

Bytes free_space(const Path& path) {
  struct statvfs disk{};
  if (statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) {
    return {std::numeric_limits<std::int64_t>::max()};
  }
  return {static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize)};
}

Result<> make_folder(const Path& path) {
  const auto made = [&] { return mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (made()) return {};
  if (errno == ENOENT && path.has_relative_path()) {
    if (auto parent = make_folder(path.parent_path()); !parent) return parent;
    if (made()) return {};
  }
  return system_failure("cannot create " + path.string());
}

Result<> sync_folder(const Path& path) {
  const Fd folder = open_file(path, O_RDONLY | O_DIRECTORY);
  if (!folder || fsync(folder.get()) != 0) return system_failure("cannot sync " + path.string());
  return {};
}

Result<> remove_tree(const Path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return {};
  // Root needs no permission, and must not be led to change a file that a link names.
  if (geteuid() == 0) return system_failure("cannot remove " + path.string(), error.value());
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) {
      fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add, error);
    }
  }
  fs::remove_all(path, error);
  if (error) return system_failure("cannot remove " + path.string(), error.value());
  return {};
}

}  // namespace troupe
