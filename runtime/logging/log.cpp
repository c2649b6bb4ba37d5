#include "runtime/logging/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "runtime/base/unicode.hpp"

namespace troupe {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance("troupe");
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  const std::string line = printable(message);
  logger().log(level, spdlog::string_view_t(line));
}

}  // namespace

Result<> start_logging(const std::string& file, bool echo) {
  return guarded([&] {
    auto& sinks = logger().sinks();
    sinks.push_back(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, std::size_t{10} << 20U, 3));
    if (echo) {
      sinks.emplace_back(std::make_shared<spdlog::sinks::stderr_sink_mt>())->set_level(spdlog::level::warn);
    }
    logger().set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    logger().flush_on(spdlog::level::info);
    // A full disk must not fill the terminal as well.
    logger().set_error_handler([](const std::string& /*problem*/) {});
  });
}

void log_info(std::string_view message) { write(spdlog::level::info, message); }
void log_warning(std::string_view message) { write(spdlog::level::warn, message); }

}  // namespace troupe
