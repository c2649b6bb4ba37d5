#include "runtime/uploads/survey.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/uploads/ignore_rules.hpp"

namespace troupe {

namespace {

namespace fs = std::filesystem;

void add_rules(IgnoreRules& rules, const Path& file, const std::string& folder) {
  constexpr std::size_t largest = std::size_t{1} << 20U;
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) return;
  const std::string content = must(read_file(file, largest + 1));
  // git would read none of its patterns, and so send what its author meant to leave out.
  if (content.find('\0') != std::string::npos) {
    throw Failure(Fault::Invalid,
                  printable(file.string()) + " is not UTF-8, but probably UTF-16; save it as UTF-8");
  }
  if (content.size() > largest) {
    throw Failure(Fault::Invalid, printable(file.string()) + " is over the limit of 1Mi; shorten it");
  }
  rules.add(folder, content);
}

// Those of the repository that the folder is in. Gives the folder's place there, with a slash at its end.
std::string add_outer_rules(IgnoreRules& rules, const Path& folder) {
  Path top = folder;
  std::error_code absent;
  while (!fs::exists(top / ".git", absent)) {
    if (!top.has_relative_path()) return "";
    top = top.parent_path();
  }
  const char* settings = secure_getenv("XDG_CONFIG_HOME");
  const char* home = secure_getenv("HOME");
  if (settings != nullptr || home != nullptr) {
    add_rules(rules, (settings != nullptr ? Path(settings) : Path(home) / ".config") / "git/ignore", "");
  }
  add_rules(rules, top / ".git/info/exclude", "");
  std::string place;
  for (const Path& part : folder.lexically_relative(top)) {
    if (part == ".") continue;
    add_rules(rules, top / place / ".gitignore", place);
    place += part.string() + "/";
  }
  return place;
}

[[noreturn]] void refuse_size(const Path& folder, const std::vector<UploadEntry>& entries, bool by_count) {
  std::map<std::string, std::int64_t> shares;
  for (const UploadEntry& entry : entries)
    shares[entry.path.substr(0, entry.path.find('/'))] += by_count ? 1 : entry.size.value;
  const auto& [name, share] =
      *std::ranges::max_element(shares, {}, [](const auto& each) { return each.second; });
  throw Failure(Fault::Invalid,
                text("upload: {} is over the limit of {}, and {} alone has {}; list that in .gitignore, and "
                     "keep data on a volume",
                     printable(folder.string()),
                     by_count ? counted(most_upload_files, "file") : to_text(largest_upload), in_quotes(name),
                     by_count ? std::to_string(share) : to_text(Bytes{share})));
}

// None for a socket, a pipe or a device.
std::optional<UploadEntry> entry_for(const fs::directory_entry& found, std::string path) {
  using Kind = UploadEntry::Kind;
  const fs::file_status status = found.symlink_status();
  if (fs::is_symlink(status) || fs::is_directory(status))
    return UploadEntry{.path = std::move(path), .kind = fs::is_symlink(status) ? Kind::Link : Kind::Folder};
  if (!fs::is_regular_file(status)) return std::nullopt;
  return UploadEntry{
      .path = std::move(path),
      .kind = (status.permissions() & fs::perms::owner_exec) == fs::perms::none ? Kind::File : Kind::Program,
      .size = {static_cast<std::int64_t>(found.file_size())}};
}

}  // namespace

std::vector<UploadEntry> survey_upload(const Path& given) {
  std::error_code error;
  const Path folder = fs::canonical(given, error);
  if (error || !fs::is_directory(folder)) {
    throw Failure(Fault::Invalid,
                  text("upload: {} is not a folder; name the one to send", printable(given.string())));
  }
  IgnoreRules rules;
  const std::string place = add_outer_rules(rules, folder);
  std::vector<UploadEntry> entries;
  Bytes total;
  for (Strings waiting{""}; !waiting.empty();) {
    const std::string within = std::move(waiting.back());
    waiting.pop_back();
    add_rules(rules, folder / within / ".gitignore", place + within);
    for (const auto& found : fs::directory_iterator(folder / within, error)) {
      const auto entry = entry_for(found, within + found.path().filename().string());
      if (!entry || found.path().filename() == ".git" ||
          rules.ignores(place + entry->path, entry->kind == UploadEntry::Kind::Folder))
        continue;
      if (entry->kind == UploadEntry::Kind::Folder) waiting.push_back(entry->path + "/");
      entries.push_back(*entry);
      total += entry->size;
      if (total > largest_upload || entries.size() > most_upload_files)
        refuse_size(folder, entries, total <= largest_upload);
    }
    if (error) {
      throw Failure(Fault::Invalid, text("upload: cannot read {}: {}; list it in .gitignore",
                                         printable((folder / within).string()), error.message()));
    }
  }
  if (entries.empty() && !fs::is_empty(folder, error)) {
    throw Failure(Fault::Invalid,
                  text("upload: git ignores all that is in {}; change .gitignore, or name another folder",
                       printable(folder.string())));
  }
  std::ranges::sort(entries, {}, &UploadEntry::path);
  return entries;
}

}  // namespace troupe
