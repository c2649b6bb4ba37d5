#include "runtime/slurm/notation.hpp"

#include <algorithm>

#include "runtime/base/decimal.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_hosts = 65536;

// By their numbers on Linux, from 1.
constexpr auto signals = name_list("hup", "int", "quit", "ill", "trap", "abrt", "bus", "fpe", "kill", "usr1",
                                   "segv", "usr2", "pipe", "alrm", "term", "stkflt", "chld", "cont", "stop",
                                   "tstp", "ttin", "ttou", "urg", "xcpu");

// -1 unless it is a plain number of up to nine digits.
std::int64_t digits_of(std::string_view written) {
  const bool plain = written.size() <= 9 && written.find_first_not_of("0123456789") == std::string_view::npos;
  return plain ? parse_integer(written).value_or(-1) : -1;
}

tl::unexpected<Error> not_a(std::string_view written, std::string_view rest) {
  return failure(Fault::Invalid, text("{} is not {}", in_quotes(written), rest));
}

// Each of `names` followed by each number of "1-3,07". Empty if that is no range, or too long a one.
Strings numbered(const Strings& names, std::string_view ranges) {
  Strings all;
  for (const std::string& name : names) {
    for (const std::string& range : split(ranges, ',')) {
      const Strings ends = split(range, '-');
      const std::int64_t first = digits_of(ends.front());
      const std::int64_t last = digits_of(ends.back());
      if (ends.size() > 2 || first < 0 || last < first || all.size() + (last - first) >= most_hosts)
        return {};
      for (std::int64_t number = first; number <= last; ++number) {
        all.push_back(text("{}{:0{}}", name, number, std::min<std::size_t>(ends.front().size(), 9)));
      }
    }
  }
  return all;
}

}  // namespace

Result<Strings> expand_hosts(std::string_view written) {
  constexpr std::size_t longest_name = 255;
  Strings hosts;
  Strings names{""};
  for (std::size_t at = 0; at <= written.size(); ++at) {
    const char letter = at < written.size() ? written[at] : ',';
    const auto close = letter == '[' ? written.find(']', at) : at;
    if (letter == ',' || letter == ' ' || letter == '\n') {
      if (!names.front().empty()) hosts.insert(hosts.end(), names.begin(), names.end());
      names = {""};
    } else if (letter == '[') {
      names = close == std::string_view::npos ? Strings{}
                                              : numbered(names, written.substr(at + 1, close - at - 1));
      at = close;
    } else {
      for (std::string& name : names) name += letter;
    }
    if (names.empty() || letter == ']' || hosts.size() > most_hosts || names.front().size() > longest_name) {
      return not_a(written,
                   text("a list of up to {} hosts; write one such as gpu[01-04,07],big1", most_hosts));
    }
  }
  return hosts;
}

Result<Duration> parse_slurm_time(std::string_view written) {
  const std::string word = lower(trim(written));
  if (word == "infinite" || word == "unlimited" || word == "-1") return Duration{};
  const Strings halves = split(word, '-');
  const Strings parts = split(halves.back(), ':');
  const std::int64_t days = halves.size() == 2 ? digits_of(halves.front()) : 0;
  bool sound = halves.size() <= 2 && parts.size() <= 3 && days >= 0;
  std::int64_t unit = halves.size() == 2 || parts.size() == 3 ? 3600 : 60;
  std::int64_t seconds = days * 86400;
  for (const std::string& part : parts) {
    sound = sound && digits_of(part) >= 0;
    seconds += digits_of(part) * unit;
    unit /= 60;
  }
  if (sound && seconds <= std::int64_t{3650} * 86400) return std::chrono::seconds(seconds);
  return not_a(written, "a time of up to 3650 days; write MINUTES, MM:SS, HH:MM:SS or DAYS-HH[:MM[:SS]]");
}

Result<Bytes> parse_slurm_size(std::string_view written) {
  const std::string word = lower(trim(written));
  std::string_view unit = word;
  const auto number = take_decimal(unit);
  const std::size_t power = unit.empty() ? 1 : std::string_view("kmgt").find(unit.front());
  const std::string_view tail = unit.substr(unit.empty() ? 0 : 1);
  if (number && power != std::string_view::npos &&
      (tail.empty() || tail == "b" || tail == "i" || tail == "ib")) {
    if (const auto bytes = number->times(std::int64_t{1} << (10 * (power + 1)))) return Bytes{*bytes};
  }
  return not_a(written, "a size; write one such as 500M or 16G");
}

Result<GpuCount> parse_gpu_count(std::string_view written) {
  const Strings parts = split(trim(written), ':');
  const std::int64_t count = digits_of(parts.back());
  const bool named =
      !parts.front().empty() && digits_of(parts.front()) < 0 && !parts.front().starts_with('-');
  if (parts.size() == 1 && (count >= 0 || named)) return named ? GpuCount{1, parts.front()} : GpuCount{count};
  if (parts.size() == 2 && count >= 0 && !parts.front().empty()) return GpuCount{count, parts.front()};
  return not_a(written, "a number of GPUs; write COUNT or MODEL:COUNT");
}

std::string Warning::written() const { return text("{}{}@{}", for_shell ? "B:" : "", signal, before / 1s); }

Result<Warning> parse_warning(std::string_view written) {
  const Strings halves = split(lower(trim(written)), '@');
  const auto colon = halves.front().rfind(':');
  const std::string flags = halves.front().substr(0, colon + 1);
  std::string name = halves.front().substr(colon + 1);
  if (name.starts_with("sig")) name.erase(0, 3);
  const auto* known = std::ranges::find(signals, name);
  const std::int64_t number = known != signals.end() ? known - signals.begin() + 1 : digits_of(name);
  const std::int64_t seconds = halves.size() == 2 ? digits_of(halves.back()) : 60;
  if (halves.size() > 2 || flags.find_first_not_of("rb:") != std::string::npos || number < 1 || number > 64 ||
      seconds < 0) {
    return not_a(written,
                 "a signal and a time; write one such as USR1@90, or B:USR1@90 for the script itself");
  }
  return Warning{.signal = static_cast<std::uint8_t>(number),
                 .before = std::chrono::seconds(seconds),
                 .for_shell = flags.find('b') != std::string::npos};
}

std::string slurm_file_name(std::string_view pattern,
                            const std::function<std::string(const char*)>& variable) {
  const auto either = [&](const char* name, const std::string& otherwise) {
    const std::string value = variable(name);
    return value.empty() ? otherwise : value;
  };
  const std::string job = variable("SLURM_JOB_ID");
  const std::string step = variable("SLURM_STEP_ID");
  const auto value_of = [&](char letter) -> std::optional<std::string> {
    switch (letter) {
      case '%': return "%";
      case 'A': return either("SLURM_ARRAY_JOB_ID", job);
      case 'a': return either("SLURM_ARRAY_TASK_ID", "4294967294");
      case 'J': return step.empty() ? job : job + "." + step;
      case 'j': return job;
      case 'N': return variable("TROUPE_NODE");
      case 'n': return variable("SLURM_NODEID");
      case 's': return step.empty() ? "batch" : step;
      case 't': return variable("SLURM_PROCID");
      case 'u': return variable("SLURM_JOB_USER");
      case 'x': return variable("SLURM_JOB_NAME");
      default: return std::nullopt;
    }
  };
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const auto end =
        pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : std::string_view::npos;
    const auto value = end == std::string_view::npos ? std::nullopt : value_of(pattern[end]);
    if (!value) {
      name += pattern[at];
      continue;
    }
    const std::int64_t width = digits_of(*value) < 0 ? 0 : digits_of(pattern.substr(at + 1, end - at - 1));
    name += text("{:0>{}}", *value, std::clamp<std::int64_t>(width, 1, 10));
    at = end;
  }
  return name;
}

}  // namespace troupe
