#include "tools/daemon/late_libraries.hpp"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/base/format.hpp"
#include "runtime/posix/processes.hpp"
#include "tools/home/home.hpp"

namespace troupe {

namespace {

constexpr const char* preload = "LD_PRELOAD";
// A colon and what LD_PRELOAD was, across the second start.
constexpr const char* preload_before = "TROUPE_PRELOAD_BEFORE";

}  // namespace

bool has_jemalloc() {
  const Path bundled = own_libraries();
  const Path file = bundled.empty() ? Path(TROUPE_JEMALLOC) : bundled / Path(TROUPE_JEMALLOC).filename();
  return access(file.c_str(), R_OK) == 0;
}

void try_actor_library() {
  if (dlopen(TROUPE_CAF_SONAME, RTLD_LAZY) == nullptr) throw Failure(Fault::NotFound, TROUPE_CAF_SONAME);
}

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
  const Path allocator = busy && has_jemalloc() ? Path(TROUPE_JEMALLOC).filename() : Path();
  setenv(preload_before, (":" + own).c_str(), 1);
  setenv(preload, text("{} {} {}", own, allocator.string(), TROUPE_CAF_SONAME).c_str(), 1);
  Strings all{program_invocation_name};
  all.insert(all.end(), words.begin(), words.end());
  const std::string program = own_libraries().empty() ? "/proc/self/exe" : own_program();
  execv(program.c_str(), c_strings(all).data());
  throw Failure(system_failure("cannot start again from " + program).value());
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace troupe
