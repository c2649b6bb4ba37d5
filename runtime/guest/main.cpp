#include <unistd.h>

#include <span>

#include "runtime/guest/guest.hpp"
#include "runtime/posix/files.hpp"

int main(int argc, char** argv) {
  using namespace troupe;
  const std::span given(argv, static_cast<std::size_t>(argc));
  const auto status = guarded([&] {
    const Strings words(given.begin(), given.end());
    const std::string name = Path(words.at(0)).filename();
    const Strings rest(std::next(words.begin()), words.end());
    if (name == "troupe-rsh") return send_command(rest);
    if (name == "srun") return run_srun(rest);
    if (name == "scontrol") return run_scontrol(rest);
    if (rest.size() > 2 && rest[0] == "batch")
      return run_batch(rest[1], {std::next(rest.begin(), 2), rest.end()});
    if (words.size() == 3 && words[1] == "serve") return serve_commands(words[2]);
    if (getpid() != 1) throw Failure(Fault::Invalid, "the guest is started by an agent");
    return run_init();
  });
  if (!status) write_all(STDERR_FILENO, "troupe: " + status.error().message + "\n");
  return status.value_or(255);
}
