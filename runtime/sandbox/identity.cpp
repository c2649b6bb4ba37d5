#include "runtime/sandbox/identity.hpp"

#include <grp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "runtime/posix/accounts.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/posix/processes.hpp"

namespace troupe {

namespace {

// Only root may pass the hard limit.
void raise_limit(int resource, rlim_t wanted) {
  rlimit limit{};
  getrlimit(resource, &limit);
  const rlimit full{.rlim_cur = std::max(limit.rlim_cur, wanted),
                    .rlim_max = std::max(limit.rlim_max, wanted)};
  if (setrlimit(resource, &full) == 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
}

}  // namespace

void acting_as(const std::optional<Account>& account, const std::function<void()>& work) {
  std::exception_ptr thrown;
  must(as_account(account, [&]() -> Result<> {
    try {
      work();
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
    return {};
  }));
  if (thrown) std::rethrow_exception(thrown);
}

bool become(const Account& account) {
  return setgroups(account.groups.size(), account.groups.data()) == 0 && setgid(account.gid) == 0 &&
         setuid(account.uid) == 0;
}

// InfiniBand pins memory, and data loaders pass descriptors by the thousand.
void raise_limits() {
  raise_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
  raise_limit(RLIMIT_NOFILE, 131072);
}

void unblock_signals() {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

Error execute(Launch launch) {
  unblock_signals();
  if (chdir(launch.workdir.c_str()) != 0) return system_failure("working folder " + launch.workdir).value();
  std::vector<char*> env = c_strings(launch.env);
  environ = env.data();  // So that the search uses the task's PATH.
  if (!launch.argv.empty()) {
    execvp(launch.argv.front().c_str(), c_strings(launch.argv).data());
    return system_failure(launch.argv.front()).value();
  }
  if (launch.script.empty()) return {Fault::Invalid, "the image has no entry point, and the task no command"};
  for (const char* shell : {"bash", "/bin/bash", "/bin/sh"}) {
    Strings argv{Path(shell).filename(), "-c", launch.script};
    execvp(shell, c_strings(argv).data());
    if (errno != ENOENT) break;
  }
  return system_failure("the shell").value();
}

}  // namespace troupe
