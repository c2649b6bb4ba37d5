#include "runtime/uploads/ignore_rules.hpp"

#include <fnmatch.h>

#include <ranges>

namespace troupe {

namespace {

std::string_view without_trailing_spaces(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\' && at + 1 < line.size()) ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

// `reached[n]` says whether the parts so far can stand for the first n names, so `**` costs no backtracking.
bool matches(const Strings& parts, const Strings& names) {
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  for (const std::string& part : parts) {
    const bool any = part.size() >= 2 && part.find_first_not_of('*') == std::string::npos;
    std::vector<bool> next(reached.size());
    // At the end, it stands for what is inside a folder, and not for the folder.
    const bool may_be_nothing = any && &part != &parts.back();
    for (std::size_t count = 0; count < next.size(); ++count) {
      next[count] = may_be_nothing && reached[count];
      if (count == 0 || next[count]) continue;
      next[count] = any ? reached[count - 1] || next[count - 1]
                        : reached[count - 1] && fnmatch(part.c_str(), names[count - 1].c_str(), 0) == 0;
    }
    reached = std::move(next);
  }
  return reached.back();
}

}  // namespace

void IgnoreRules::add(const std::string& folder, std::string_view content) {
  if (content.starts_with("\xEF\xBB\xBF")) content.remove_prefix(3);
  for (const std::string& whole : split(content, '\n')) {
    std::string_view line = without_trailing_spaces(whole);
    if (line.starts_with('#')) continue;
    Pattern pattern{.folder = folder, .negated = line.starts_with('!'), .only_folders = line.ends_with('/')};
    if (pattern.negated) line.remove_prefix(1);
    if (pattern.only_folders) line.remove_suffix(1);
    if (line.empty()) continue;
    const bool anchored = line.find('/') != std::string_view::npos;
    pattern.parts = split(line.substr(line.starts_with('/') ? 1 : 0), '/');
    if (!anchored) pattern.parts.insert(pattern.parts.begin(), "**");
    patterns_.push_back(std::move(pattern));
  }
}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) const {
  const std::string* folder = nullptr;
  Strings names;
  for (const Pattern& pattern : std::views::reverse(patterns_)) {
    if ((pattern.only_folders && !is_folder) || !path.starts_with(pattern.folder)) continue;
    if (folder == nullptr || *folder != pattern.folder)
      names = split(path.substr(pattern.folder.size()), '/');
    folder = &pattern.folder;
    if (matches(pattern.parts, names)) return !pattern.negated;
  }
  return false;
}

}  // namespace troupe
