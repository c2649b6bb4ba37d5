#include "runtime/supervision/classifier.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/monitoring/patterns.hpp"

namespace troupe {

namespace {

// The exception that ended a Python program. Libraries may add a few lines while it shuts down.
std::string python(std::string_view exceptions) {
  return text(R"(^(\[rank\d+\]: *)?({})\b.*(\n.*){{0,3}}\s*\z)", exceptions);
}

std::vector<FailureRule> built_in() {
  using enum Handling;
  return {
      {.name = "GpuHardware",
       .action = Resubmit,
       .patterns = {"(?i)uncorrectable (ECC|NVLink) error", "(?i)ECC error", "cudaErrorECCUncorrectable",
                    "(?i)fallen off the bus", "(?i)GPU is lost", "(?i)GPU requires reset",
                    R"(Xid(?: \([^)\n]*\))?:? +(48|63|64|74|79|92|94|95|119|120)\b)"},
       .advice = "The GPU is at fault, not the program. An administrator should look at that node."},
      {.name = "GpuUnavailable",
       .action = Resubmit,
       .patterns = {"CUDA-capable device.* busy or unavailable", "Driver/library version mismatch",
                    "CUDA driver version is insufficient", "CUDA driver initialization failed"},
       .advice = "Run nvidia-smi on that node, and compare its driver with the program's CUDA version."},
      {.name = "GpuOutOfMemory",
       .patterns = {"CUDA out of memory", "CUDA error: out of memory", "OutOfMemoryError",
                    "RESOURCE_EXHAUSTED: Out of memory"},
       .advice = "Use a smaller batch or model, or GPUs with more memory."},
      {.name = "HostOutOfMemory",
       .patterns = {python("MemoryError"), "std::bad_alloc",
                    "DefaultCPUAllocator: (can't allocate|not enough) memory"},
       .advice = "Ask for more --memory, or use fewer data workers."},
      {.name = "MissingProgram",
       .action = Fail,
       .exit_codes = {127},
       .patterns = {R"((not found|No such file or directory)\s*\z)"},
       .advice = "Check the command, and that PATH on the node has it."},
      {.name = "NotPermitted",
       .action = Fail,
       .exit_codes = {126},
       .patterns = {R"((Permission denied|Is a directory)\s*\z)"},
       .advice = "Check that the program may be run by the task's owner."},
      {.name = "BadPath",
       .action = Fail,
       .patterns = {python("FileNotFoundError|NotADirectoryError|IsADirectoryError"),
                    R"(: can't open file .*\s*\z)"},
       .advice = "Check that the path exists on that node; a relative one starts at the working folder."},
      {.name = "NotPermitted",
       .action = Fail,
       .patterns = {python("PermissionError")},
       .advice = "Check that the task's owner may use that path on that node."},
      {.name = "BrokenProgram",
       .action = Fail,
       .patterns = {python("ModuleNotFoundError|ImportError|SyntaxError|IndentationError|TabError"),
                    R"(: No module named \S+\s*\z)"},
       .advice = "Check the code, and that the node's Python has the module."},
      {.name = "DiskFull",
       .patterns = {"No space left on device", "Disk quota exceeded"},
       .advice = "Free space where it writes."},
      {.name = "CudaError",
       .patterns = {"CUDA error: ", "CUBLAS_STATUS_", "CUDNN_STATUS_"},
       .advice = "Run it with CUDA_LAUNCH_BLOCKING=1 to see which call fails."},
      {.name = "Communication",
       .action = Peer,
       .patterns = {"Connection (closed|reset) by peer", "NCCL (error|communicator was aborted)",
                    "nccl(Remote|System|Internal)Error", "Watchdog caught collective operation timeout",
                    R"(Timed out waiting \d+ms for)", "Dist(Backend|Network|Store)Error",
                    "Timed out initializing process group"},
       .advice =
           "It lost touch with another replica. Compare their logs, and try the nodes with `troupe bisect`."},
      {.name = "PythonError", .patterns = {R"(Traceback \(most recent call last\):)"}},
      {.name = "Crash",
       .signals = {"SEGV", "BUS", "ILL", "FPE", "ABRT"},
       .advice = "For Python, PYTHONFAULTHANDLER=1 prints where it crashed."},
  };
}

struct Compiled {
  FailureRule rule;
  Patterns patterns;
};

std::vector<Compiled> compile(const std::vector<FailureRule>& rules) {
  std::vector<Compiled> all;
  all.reserve(rules.size());
  for (const FailureRule& rule : rules) all.push_back({.rule = rule, .patterns = Patterns(rule.patterns)});
  return all;
}

// A shell reports its child's signal as 128 plus the number.
bool ended_by(const std::string& signal, std::int32_t code) {
  const char* name = code > 128 ? sigabbrev_np(code - 128) : nullptr;
  return name != nullptr && (lower(signal) == lower(name) || lower(signal) == "sig" + lower(name));
}

bool matches(const Compiled& each, const Exit& exit) {
  const FailureRule& rule = each.rule;
  const std::int32_t code = exit.code().value_or(-1);
  const bool by_code =
      (rule.exit_codes.empty() && rule.signals.empty()) || std::ranges::count(rule.exit_codes, code) != 0 ||
      std::ranges::any_of(rule.signals, [&](const std::string& signal) { return ended_by(signal, code); });
  return code >= 0 && by_code && (rule.patterns.empty() || each.patterns.first_in(exit.message));
}

}  // namespace

struct Classifier::Tables {
  std::vector<std::uint8_t> fatal_codes;
  Patterns fatal_patterns;
  std::vector<Compiled> of_cluster;
};

Classifier::Classifier(const Recovery& recovery, const std::vector<FailureRule>& of_cluster)
    : tables_(std::make_shared<const Tables>(Tables{.fatal_codes = recovery.fatal_codes,
                                                    .fatal_patterns = Patterns(recovery.fatal_patterns),
                                                    .of_cluster = compile(of_cluster)})) {}

std::optional<FailureRule> Classifier::classify(const Exit& exit) const {
  const auto first_of = [&](const std::vector<Compiled>& rules) {
    const auto found = std::ranges::find_if(rules, [&](const Compiled& each) { return matches(each, exit); });
    return found == rules.end() ? std::nullopt : std::optional(found->rule);
  };
  if (auto rule = first_of(tables_->of_cluster)) return rule;
  if (exit.out_of_memory) {
    return FailureRule{
        .name = "KilledForMemory",
        .advice = "Ask for more --memory, or use less: fewer data workers, or smaller batches."};
  }
  if (exit.message.empty() && exit.code().value_or(0) <= 128) return std::nullopt;
  static const std::vector<Compiled> rules = compile(built_in());
  return first_of(rules);
}

std::optional<std::string> Classifier::fatal(const Exit& exit) const {
  const auto code = exit.code();
  if (!code) return std::nullopt;
  if (std::ranges::count(tables_->fatal_codes, *code) != 0) return text("exit code {}", *code);
  const auto pattern = tables_->fatal_patterns.first_in(exit.message);
  return pattern ? std::optional("pattern " + in_quotes(*pattern)) : std::nullopt;
}

bool is_out_of_memory(const std::string& rule) {
  return rule == "GpuOutOfMemory" || rule == "HostOutOfMemory" || rule == "KilledForMemory";
}

}  // namespace troupe
