#include "tools/daemon/late_libraries.hpp"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/posix/processes.hpp"
#include "tools/home/home.hpp"

namespace troupe {

namespace {

constexpr const char* preload = "LD_PRELOAD";
// A colon and what LD_PRELOAD was, across the second start.
constexpr const char* preload_before = "TROUPE_PRELOAD_BEFORE";

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): the process has one thread.
void load_late_libraries(const Strings& words, bool busy) {
  const std::string before = environment_variable(preload_before);
  if (!before.empty()) {
    before.size() == 1 ? unsetenv(preload) : setenv(preload, before.substr(1).c_str(), 1);
    unsetenv(preload_before);
    prctl(PR_SET_NAME, program_invocation_short_name);
  }
  if (dlopen(TROUPE_CAF_SONAME, RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
  if (!before.empty()) {
    throw Failure(Fault::Internal,
                  text("cannot load {}; install Debian's libcaf-core0.17, and give troupe no set-user-id bit "
                       "or capabilities",
                       TROUPE_CAF_SONAME));
  }
  // After the user's own, so that a heap profiler keeps malloc.
  const std::string own = environment_variable(preload);
  const bool jemalloc = busy && access(TROUPE_JEMALLOC, R_OK) == 0;
  setenv(preload_before, (":" + own).c_str(), 1);
  setenv(preload, text("{} {} {}", own, jemalloc ? TROUPE_JEMALLOC : "", TROUPE_CAF_SONAME).c_str(), 1);
  Strings all{program_invocation_name};
  all.insert(all.end(), words.begin(), words.end());
  execv("/proc/self/exe", c_strings(all).data());
  throw Failure(system_failure("cannot start again from /proc/self/exe").value());
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace troupe
