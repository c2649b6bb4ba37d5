#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/importers/sbatch.hpp"
#include "runtime/slurm/options.hpp"

namespace troupe {

namespace {

constexpr std::string_view marker = "#SBATCH";

std::string decoded(std::string_view content) {
  const bool little = content.starts_with("\xFF\xFE");
  if (!little && !content.starts_with("\xFE\xFF")) {
    return std::string(content.substr(content.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  }
  std::u16string units;
  for (std::size_t at = 2; at + 1 < content.size(); at += 2) {
    const auto byte = [&](bool high) {
      return static_cast<unsigned char>(content[at + (high == little ? 1 : 0)]);
    };
    units += static_cast<char16_t>((byte(true) * 256) + byte(false));
  }
  return guarded([&] { return std::filesystem::path(units).string(); }).value_or("");
}

// An older editor's letters do no harm in a comment. Anywhere else, nobody can say which were meant.
void mend_line(std::string& line, const Position& position) {
  if (is_utf8(line) && line.find('\0') == std::string::npos) return;
  const auto hash = line.starts_with(marker) ? line.find('#', 1) : line.find('#');
  if (hash == std::string::npos || !is_utf8(line.substr(0, hash)) || line.find('\0') != std::string::npos) {
    position.refuse("this line is not UTF-8 text; save the script as UTF-8");
  }
  std::replace_if(
      line.begin() + static_cast<std::ptrdiff_t>(hash), line.end(),
      [](unsigned char letter) { return letter > 127; }, '?');
}

// As sbatch splits them: quotes and backslashes protect, and # begins a comment.
Result<Strings> words_of(std::string line) {
  for (auto at = line.find("\u00A0"); at != std::string::npos; at = line.find("\u00A0"))
    line.replace(at, 2, " ");
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size() && (line[at] != '#' || quote != 0); ++at) {
    if (quote == 0 && (line[at] == ' ' || line[at] == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (line[at] == quote || (quote == 0 && (line[at] == '"' || line[at] == '\''))) {
      quote = quote == 0 ? line[at] : '\0';
    } else {
      at += line[at] == '\\' && at + 1 < line.size() ? 1 : 0;
      words.back() += line[at];
    }
  }
  if (quote != 0) return failure(Fault::Invalid, "a quote is not closed; close it");
  return words;
}

// A placeholder may hold spaces, and would then be taken for several words.
std::string with_whole_placeholders(const std::string& line) {
  static const RE2 spaced(R"((\{\{[^}]*\}\}|<[^<>]*>))");
  std::string quoted = line;
  if (line.find_first_of("\"'") == std::string::npos) RE2::GlobalReplace(&quoted, spaced, R"("\1")");
  return quoted;
}

void read_directive(const std::string& line, const Position& position, Directives& directives) {
  const StringMap aliases{{"workdir", "chdir"}, {"tasks", "ntasks"}, {"tasks-per-node", "ntasks-per-node"}};
  const Strings all = must(words_of(with_whole_placeholders(line.substr(marker.size()))));
  for (std::span<const std::string> words = all; !words.empty();) {
    if (words.front() == "hetjob" || words.front() == "packjob") {
      throw Failure(Fault::Invalid, "heterogeneous jobs are not supported; write a task file with `roles`");
    }
    if (words.front().starts_with("–") || words.front().starts_with("—")) {
      throw Failure(Fault::Invalid,
                    in_quotes(words.front()) + " begins with a typographic dash; type -- in its place");
    }
    for (const SlurmOption& option : must(take_slurm_option(words, SlurmCommand::Sbatch))) {
      if (option.name.ends_with("requeue"))
        directives.erase(option.name == "requeue" ? "no-requeue" : "requeue");
      directives[aliases.contains(option.name) ? aliases.at(option.name) : option.name] = {option.value,
                                                                                           position};
    }
  }
}

void check_command(const std::string& line, const Position& position, Notes& notes) {
  static const RE2 missing(
      R"((?:^|[;&|(`]|\bthen\b|\bdo\b)\s*(sbatch|squeue|scancel|sacct|sinfo|sstat|sbcast|salloc|scontrol)\b(\s+show\s+hostname)?)");
  static const RE2 unsupported(R"((--container-image|--multi-prog|--mpi[= ]pmi\w*))");
  std::string command;
  std::string hostnames;
  if (RE2::PartialMatch(line, missing, &command, &hostnames) && hostnames.empty()) {
    notes.warn(position, command,
               "only srun and `scontrol show hostnames` have stand-ins, so this will fail");
  }
  if (RE2::PartialMatch(line, unsupported, &command)) {
    const char* refusal = command == "--multi-prog"
                              ? "srun will refuse it"
                              : "srun will refuse it; remove it, and give the task --image";
    notes.warn(position, command,
               command.starts_with("--mpi") ? "srun ignores it; start an MPI program with mpirun" : refusal);
  }
  const auto placeholder = line.find("{{") == std::string::npos ? std::nullopt : placeholder_in_code(line);
  // In quotes it may be a template that the program itself fills in.
  if (placeholder && line.find_first_of("\"'") < line.find(*placeholder)) {
    notes.warn(position, "the script",
               in_quotes(*placeholder) + " looks like an unfilled template placeholder");
  } else {
    notes.check_filled_in(position, "the script", placeholder);
  }
}

}  // namespace

std::optional<std::string> as_batch_script(std::string_view content, const std::string& source) {
  if (content.size() > DocumentLimits{}.bytes) return std::nullopt;
  std::string whole = decoded(content);
  if (whole.find('\n') == std::string::npos) std::ranges::replace(whole, '\r', '\n');
  Strings lines = split(whole, '\n');
  const auto is_directive = [](const std::string& line) { return line.starts_with(marker); };
  const auto first = std::ranges::find_if(lines, [](const std::string& line) { return !trim(line).empty(); });
  const bool named_so = source.ends_with(".sbatch") || source.ends_with(".slurm");
  if (first == lines.end() ||
      (std::ranges::none_of(lines, is_directive) && !(named_so && first->starts_with("#!")))) {
    return std::nullopt;
  }
  Position position{.source = std::make_shared<const std::string>(source)};
  for (std::string& line : lines) {
    ++position.line;
    if (line.ends_with('\r')) line.pop_back();
    mend_line(line, position);
  }
  // The system reads #! only at the very start. The other lines keep their numbers.
  if (trim(*first).starts_with("#!")) lines.front() = trim(std::exchange(*first, ""));
  return join(lines, "\n");
}

Directives directives_of(const std::string& script, const std::string& source, Notes& notes) {
  static const RE2 near_miss(R"(\s+#SBATCH\s+-.*|\s*#(?:sbatch|Sbatch|PBS|BSUB)\s+-.*)");
  Directives directives;
  Position position{.source = std::make_shared<const std::string>(source)};
  std::uint32_t first_command = 0;
  for (const std::string& line : split(script, '\n')) {
    ++position.line;
    if (line.starts_with("```")) notes.fault(position, "", "this line is a Markdown fence; remove it");
    if (line.starts_with(marker) && first_command != 0) {
      notes.warn(
          position, marker,
          text("ignored, as by sbatch: directives end at the first command, on line {}", first_command));
    } else if (line.starts_with(marker)) {
      const auto read = guarded([&] { read_directive(line, position, directives); });
      if (!read) notes.fault(position, marker, read.error().message);
    } else if (RE2::FullMatch(line, near_miss)) {
      notes.warn(position, "",
                 "ignored: a directive begins with #SBATCH, in capitals, at the start of its line");
    } else if (!trim(line).empty() && !trim(line).starts_with('#')) {
      if (first_command == 0) first_command = position.line;
      check_command(line, position, notes);
    }
  }
  return directives;
}

}  // namespace troupe
