#include "runtime/logging/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <chrono>
#include <filesystem>
#include <mutex>
#include <set>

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
    spdlog::file_event_handlers handlers;
    handlers.after_open = [](const std::string& opened, std::FILE* /*stream*/) {
      using std::filesystem::perms;
      std::error_code ignored;
      std::filesystem::permissions(opened, perms::owner_read | perms::owner_write, ignored);
    };
    sinks.push_back(std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, std::size_t{10} << 20U, 3,
                                                                           false, handlers));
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

void log_refusal(const std::string& message) {
  constexpr std::size_t most = 200;
  static std::mutex mutex;
  static std::set<std::string> told;
  static std::chrono::steady_clock::time_point forget_at;
  const std::scoped_lock lock(mutex);
  if (const auto now = std::chrono::steady_clock::now(); now >= forget_at) {
    told.clear();
    forget_at = now + std::chrono::hours{1};
  }
  if (told.size() == most || !told.insert(message).second) return;
  log_warning(message);
  if (told.size() == most) log_warning("further refusals within this hour are not logged");
}

}  // namespace troupe
