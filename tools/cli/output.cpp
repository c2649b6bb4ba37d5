#include "tools/cli/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>

#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "tools/home/home.hpp"

namespace troupe {

void write_bytes(int fd, std::string_view bytes) {
  if (write_all(fd, bytes) == bytes.size()) return;
  if (errno == EPIPE) _exit(128 + SIGPIPE);
  throw Failure(system_failure("cannot write the output").value());
}

void print(std::string_view bytes) { write_bytes(STDOUT_FILENO, bytes); }

void print_json(const Value& value) { print(to_json(value, JsonStyle::Indented) + "\n"); }

void note(std::string_view line) { write_all(STDERR_FILENO, printable(line) + "\n"); }

bool is_terminal(int fd) { return isatty(fd) == 1; }

std::optional<std::size_t> terminal_width() {
  constexpr std::int64_t narrowest = 20;
  if (const auto columns = parse_integer(environment_variable("COLUMNS")); columns > 0) {
    return std::max(columns.value_or(0), narrowest);
  }
  if (!is_terminal(STDOUT_FILENO)) return std::nullopt;
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 ? 80 : std::max<std::int64_t>(size.ws_col, narrowest);
}

bool use_colour() {
  return is_terminal(STDOUT_FILENO) && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

std::string local_time(Time time, bool milliseconds) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  localtime_r(&seconds, &parts);
  std::array<char, 32> buffer{};
  const std::string result(buffer.data(), std::strftime(buffer.data(), buffer.size(), "%F %T", &parts));
  return milliseconds ? text("{}.{:03}", result, time.time_since_epoch() % 1s / 1ms) : result;
}

}  // namespace troupe
