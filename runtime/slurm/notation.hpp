#pragma once

#include <functional>
#include <optional>
#include <string>

#include "runtime/base/quantity.hpp"
#include "runtime/base/text.hpp"
#include "runtime/base/time.hpp"

// How Slurm writes hosts, times, sizes, signals and file names.
namespace troupe {

// "a[1-3,07],b"
Result<Strings> expand_hosts(std::string_view written);

// MINUTES, MM:SS, HH:MM:SS, DAYS-HH, DAYS-HH:MM or DAYS-HH:MM:SS. 0 stands for no limit.
Result<Duration> parse_slurm_time(std::string_view written);

// With no unit it is in MiB, and all units are binary.
Result<Bytes> parse_slurm_size(std::string_view written);

struct GpuCount {
  std::int64_t count = 0;
  std::string model;
};
// [MODEL:]COUNT, or MODEL for one.
Result<GpuCount> parse_gpu_count(std::string_view written);

// A signal ahead of the time limit.
struct Warning {
  std::uint8_t signal = 0;
  Duration before{};
  bool for_shell = false;

  [[nodiscard]] std::string written() const;
};
// [R][B]:SIGNAL[@SECONDS]
Result<Warning> parse_warning(std::string_view written);

// Fills in %j, %x and the like from SLURM_* variables. `variable` gives an unset one as empty.
std::string slurm_file_name(std::string_view pattern,
                            const std::function<std::string(const char*)>& variable);

}  // namespace troupe
