#include "runtime/uploads/upload_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/uploads/archive.hpp"

namespace troupe {

Path UploadStore::path_of(const std::string& digest) const {
  if (digest.size() != 64 || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Failure(
        Fault::Invalid,
        in_quotes(digest) + " is not a digest; write the archive's SHA-256 in lower-case hexadecimal");
  }
  return folder_ / digest;
}

std::optional<Bytes> UploadStore::claim(const std::string& digest) const {
  const Path path = path_of(digest);
  const std::scoped_lock lock(mutex_);
  struct stat status{};
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0 || stat(path.c_str(), &status) != 0)
    return std::nullopt;
  return Bytes{status.st_size};
}

bool UploadStore::was_sent(const UserName& sender, const std::string& digest) const {
  const std::scoped_lock lock(mutex_);
  return sent_.contains({sender, digest});
}

bool UploadStore::append(const UserName& sender, const std::string& digest, Bytes offset, Bytes size,
                         std::string_view bytes) const {
  // An archive has headers, and may not be compressed.
  constexpr Bytes largest = largest_upload * 2;
  // The store and the logs need their room more.
  constexpr Bytes spared = one_mebibyte * 16;
  if (claim(digest) && was_sent(sender, digest)) return true;
  const Bytes end = offset + Bytes{std::ssize(bytes)};
  if (size > largest) throw Failure(Fault::TooLarge, text("the archive is over the limit of {}", largest));
  if (end > size) throw Failure(Fault::Invalid, "the piece ends past the archive's size");
  must(make_folder(folder_));
  if (free_space(folder_) < size - offset + spared)
    throw Failure(Fault::Storage, "the controller's disk has no room for the upload; free some space");
  // One user's tries write the same bytes, so they may overlap; another's cannot spoil them.
  const Path partial = text("{}.{:x}", path_of(digest).string(), std::hash<std::string>{}(sender.value));
  const Fd file = open_file(partial, O_RDWR | O_CREAT);
  if (file && lseek(file.get(), 0, SEEK_END) < offset.value)
    throw Failure(Fault::Conflict, "the pieces before this one are missing; send it again from offset 0");
  if (!file || lseek(file.get(), offset.value, SEEK_SET) < 0 ||
      write_all(file.get(), bytes) != bytes.size()) {
    throw Failure(system_failure("cannot store the upload").value());
  }
  if (end < size) return false;
  if (digest_of_file(file) != digest) {
    unlink(partial.c_str());
    throw Failure(Fault::Invalid, "the archive does not have that digest; send it again");
  }
  if (fsync(file.get()) != 0 || rename(partial.c_str(), path_of(digest).c_str()) != 0)
    throw Failure(system_failure("cannot store the upload").value());
  must(sync_folder(folder_).and_then([&] { return sync_folder(folder_.parent_path()); }));
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(sent_, [&](const auto& sent) { return now - sent.second > 1h; });
  sent_[{sender, digest}] = now;
  return true;
}

std::string UploadStore::read(const std::string& digest, std::uint64_t offset) const {
  const Fd file = open_file(path_of(digest), O_RDONLY);
  if (!file) {
    throw Failure(errno == ENOENT ? Fault::NotFound : Fault::Unavailable,
                  "the controller cannot open the task's upload");
  }
  return read_at(file.get(), offset, static_cast<std::size_t>(one_mebibyte.value));
}

void UploadStore::sweep(const std::function<bool(const std::string&)>& used) const {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, absent)) {
    if (used(entry.path().filename())) continue;
    const std::scoped_lock lock(mutex_);
    const auto claimed = std::filesystem::last_write_time(entry.path(), absent);
    if (!absent && std::filesystem::file_time_type::clock::now() - claimed > 1h) unlink(entry.path().c_str());
  }
}

}  // namespace troupe
