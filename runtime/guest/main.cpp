#include <unistd.h>

#include <span>

#include "runtime/guest/guest.hpp"
#include "runtime/posix/files.hpp"

int main(int argc, char** argv) {
  using namespace troupe;
  const std::span given(argv, static_cast<std::size_t>(argc));
  const auto status = guarded([&] {
    const Strings words(given.begin(), given.end());
    if (words.at(0).ends_with("troupe-rsh")) return send_command({std::next(words.begin()), words.end()});
    if (words.size() == 3 && words[1] == "serve") return serve_commands(words[2]);
    if (getpid() != 1) throw Failure(Fault::Invalid, "the guest is started by an agent");
    return run_init();
  });
  if (!status) write_all(STDERR_FILENO, "troupe: " + status.error().message + "\n");
  return status.value_or(255);
}
