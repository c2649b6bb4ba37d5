#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <span>

#include "runtime/codec/codec.hpp"
#include "runtime/shim/shim.hpp"

int main(int argc, char** argv) {
  using namespace troupe;
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const auto done = guarded([&] {
    if (arguments.size() != 3) throw Failure(Fault::Invalid, "the shim is started by an agent");
    prctl(PR_SET_NAME, "troupe-shim");
    // The shim must keep no file system busy but that of its own files.
    std::filesystem::current_path("/");
    Launch launch = must(decode<Launch>(must(read_all(LaunchFd, "the launch"))));
    close(LaunchFd);
    close(ImageFd);
    fcntl(ControlFd, F_SETFL, O_NONBLOCK);
    fcntl(ControlFd, F_SETFD, FD_CLOEXEC);
    for (int fd = FirstHoldFd; fcntl(fd, F_SETFD, FD_CLOEXEC) == 0; ++fd) {
    }
    Shim(std::move(launch), RunFolder(arguments[1]), arguments[2], Fd(ControlFd)).run();
  });
  return done ? 0 : 1;
}
