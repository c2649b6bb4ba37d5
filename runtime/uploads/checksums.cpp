#include "runtime/uploads/checksums.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/uploads/archive.hpp"

namespace troupe {

void sum_folder(const Path& folder, Lineage& lineage, const std::function<void()>& go_on) {
  namespace fs = std::filesystem;
  constexpr std::size_t most_files = 100'000;
  constexpr std::size_t most_listed = 256;
  Strings paths;
  std::error_code error;
  for (auto entry = fs::recursive_directory_iterator(folder, error); !error && entry != fs::end(entry);
       entry.increment(error)) {
    if (fs::is_regular_file(entry->symlink_status()))
      paths.push_back(entry->path().lexically_relative(folder));
    if (paths.size() <= most_files) continue;
    throw Failure(Fault::Conflict,
                  text("{} is over the limit of {} files; name the model's own folder with --path",
                       printable(folder.string()), most_files));
  }
  if (error)
    throw Failure(Fault::Conflict, text("cannot read {}: {}", printable(folder.string()), error.message()));
  if (paths.empty()) {
    throw Failure(Fault::Conflict,
                  text("{} holds no file; name the model's folder with --path", printable(folder.string())));
  }
  std::ranges::sort(paths);

  // As sha256sum prints it, so that anyone can check the whole.
  std::string listing;
  for (const std::string& path : paths) {
    go_on();
    const Fd file = open_file(folder / path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (!file) {
      throw Failure(Fault::Conflict,
                    system_failure("cannot read " + printable((folder / path).string())).value().message);
    }
    FileSum sum{.path = path, .size = {lseek(file.get(), 0, SEEK_END)}, .sha256 = digest_of_file(file)};
    listing += text("{}  {}\n", sum.sha256, path);
    if (lineage.files.size() < most_listed) {
      lineage.files.push_back(std::move(sum));
    }
  }
  lineage.checksum = digest_of_file(memory_file("listing", listing));
}

}  // namespace troupe
