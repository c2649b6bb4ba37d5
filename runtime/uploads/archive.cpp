#include "runtime/uploads/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/model/mount.hpp"

namespace troupe {

namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;
using Kind = UploadEntry::Kind;

constexpr std::size_t piece_size = 65536;

void check(bool done, const Archive& subject) {
  if (done) return;
  const char* reason = archive_error_string(subject.get());
  throw Failure(Fault::Invalid,
                "the upload's archive: " + printable(reason != nullptr ? reason : "it is damaged"));
}

void write_header(const Archive& out, const Path& folder, const UploadEntry& entry) {
  constexpr time_t start_of_2000 = 946684800;
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                        archive_entry_free);
  archive_entry_copy_pathname(header.get(), entry.path.c_str());
  archive_entry_set_mtime(header.get(), start_of_2000, 0);
  archive_entry_set_size(header.get(), entry.size.value);
  constexpr std::array<mode_t, 4> modes{S_IFREG | 0644, S_IFREG | 0755, S_IFDIR | 0755, S_IFLNK | 0777};
  archive_entry_set_mode(header.get(), modes.at(static_cast<std::size_t>(entry.kind)));
  if (entry.kind == Kind::Link)
    archive_entry_copy_symlink(header.get(), std::filesystem::read_symlink(folder / entry.path).c_str());
  check(archive_write_header(out.get(), header.get()) >= ARCHIVE_WARN, out);
}

[[noreturn]] void refuse_entry(const std::string& path, const std::string& problem) {
  throw Failure(Fault::Invalid, text("the upload's entry {} {}", in_quotes(path), problem));
}

void require(bool done, const std::string& path) {
  if (done) return;
  if (errno == ELOOP || errno == ENOTDIR) refuse_entry(path, "is under a link or a file");
  throw Failure(system_failure("cannot unpack " + in_quotes(path)).value());
}

Fd open_below(const Path& top, const Path& within, const std::string& path) {
  Fd folder = open_file(top, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  for (const Path& part : within) {
    require(folder && (mkdirat(folder.get(), part.c_str(), 0755) == 0 || errno == EEXIST), path);
    folder = Fd(openat(folder.get(), part.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  }
  require(static_cast<bool>(folder), path);
  return folder;
}

void unpack_entry(const Archive& in, archive_entry* entry, const Path& top, Bytes& total) {
  const std::string written = archive_entry_pathname(entry) != nullptr ? archive_entry_pathname(entry) : "";
  const auto tidy = tidy_path(written);
  if (!tidy || tidy->starts_with('/')) refuse_entry(written, "leaves its folder");
  const Path path = *tidy;
  const mode_t kind = archive_entry_hardlink(entry) != nullptr ? 0 : archive_entry_filetype(entry);
  if (kind != S_IFDIR && kind != S_IFLNK && kind != S_IFREG)
    refuse_entry(written, "is no file, folder or symbolic link");
  const Fd parent = open_below(top, kind == S_IFDIR ? path : path.parent_path(), written);
  if (kind == S_IFLNK) {
    const char* target = archive_entry_symlink(entry);
    require(symlinkat(target != nullptr ? target : "", parent.get(), path.filename().c_str()) == 0, written);
  }
  if (kind != S_IFREG) return;
  const mode_t mode = (archive_entry_perm(entry) & S_IXUSR) != 0 ? 0755 : 0644;
  const Fd file(openat(parent.get(), path.filename().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  require(static_cast<bool>(file), written);
  std::string piece(piece_size, '\0');
  while (const la_ssize_t count = archive_read_data(in.get(), piece.data(), piece.size())) {
    check(count > 0, in);
    total += Bytes{count};
    if (total > largest_upload) refuse_entry(written, text("takes it over the limit of {}", largest_upload));
    require(std::cmp_equal(write_all(file.get(), {piece.data(), static_cast<std::size_t>(count)}), count),
            written);
  }
}

}  // namespace

void pack_upload(const Path& folder, const std::vector<UploadEntry>& entries, const Fd& out,
                 const std::function<void(Bytes)>& progress) {
  const Archive packed(archive_write_new(), archive_write_free);
  check(
      archive_write_set_format_gnutar(packed.get()) == ARCHIVE_OK &&
          archive_write_add_filter_gzip(packed.get()) == ARCHIVE_OK &&
          archive_write_set_options(packed.get(), "gzip:!timestamp,gzip:compression-level=1") == ARCHIVE_OK &&
          archive_write_open_fd(packed.get(), out.get()) == ARCHIVE_OK,
      packed);
  Bytes done;
  for (const UploadEntry& entry : entries) {
    write_header(packed, folder, entry);
    if (!entry.size) continue;
    const Fd file = open_file(folder / entry.path, O_RDONLY | O_NOFOLLOW);
    if (!file) {
      throw Failure(Fault::Invalid,
                    system_failure("upload: cannot read " + in_quotes(entry.path)).value().message +
                        "; list it in .gitignore");
    }
    for (auto left = static_cast<std::size_t>(entry.size.value); left > 0;) {
      const std::string piece = must(read_all(file.get(), entry.path, std::min(left, piece_size)));
      if (piece.empty()) {
        throw Failure(Fault::Conflict,
                      text("upload: {} shrank while it was read; submit again", in_quotes(entry.path)));
      }
      check(archive_write_data(packed.get(), piece.data(), piece.size()) == std::ssize(piece), packed);
      left -= piece.size();
      progress(done += Bytes{std::ssize(piece)});
    }
  }
  check(archive_write_close(packed.get()) == ARCHIVE_OK, packed);
}

void unpack_upload(const Fd& archive, const Path& folder) {
  const Archive in(archive_read_new(), archive_read_free);
  check(archive_read_support_format_tar(in.get()) == ARCHIVE_OK &&
            archive_read_support_filter_gzip(in.get()) == ARCHIVE_OK &&
            archive_read_open_fd(in.get(), archive.get(), piece_size) == ARCHIVE_OK,
        in);
  Bytes total;
  for (std::size_t count = 0;; ++count) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(in.get(), &entry);
    if (status == ARCHIVE_EOF) return;
    check(status >= ARCHIVE_WARN && status != ARCHIVE_RETRY, in);
    if (count == most_upload_files)
      throw Failure(Fault::Invalid, text("the upload is over the limit of {} files", most_upload_files));
    unpack_entry(in, entry, folder, total);
  }
}

std::string digest_of_file(const Fd& file) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  for (std::uint64_t offset = 0;; offset += piece_size) {
    const std::string piece = read_at(file.get(), offset, piece_size);
    EVP_DigestUpdate(context.get(), piece.data(), piece.size());
    if (piece.size() < piece_size) break;
  }
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(context.get(), digest.data(), nullptr);
  std::string letters;
  for (const unsigned byte : digest) letters += text("{:02x}", byte);
  return letters;
}

}  // namespace troupe
