#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/base/format.hpp"
#include "runtime/guest/gang_link.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/slurm/step.hpp"

namespace troupe {

namespace {

using Request = std::map<StepFrame, std::string>;

Request read_request(SecretStream& stream) {
  constexpr std::size_t longest_part = std::size_t{32} << 20U;
  Request request;
  while (!request.contains(StepFrame::Go)) {
    const auto [kind, bytes] = read_step_frame(stream);
    request[kind] += bytes;
    if (request[kind].size() > longest_part) throw Failure(Fault::TooLarge, "the request is too long");
  }
  return request;
}

Strings words_in(const std::string& bytes) {
  Strings words = split(bytes, '\0');
  words.pop_back();
  return words;
}

// Locks on files keep the steps of a job off each other's cards. It waits until enough are free, or `srun`
// speaks.
std::vector<Fd> take_gpus(std::size_t wanted, int socket, Strings& taken) {
  const Strings cards = split(variable("CUDA_VISIBLE_DEVICES"), ',');
  if (cards.front().empty() || wanted > cards.size()) {
    throw Failure(Fault::Invalid, text("it asks for {}, and the node has {}", counted(wanted, "GPU"),
                                       variable("TROUPE_GPUS")));
  }
  for (pollfd spoken{socket, POLLIN, 0}; spoken.revents == 0; poll(&spoken, 1, 50)) {
    std::vector<Fd> locks;
    taken.clear();
    for (const std::string& card : cards) {
      Fd lock = open_file(Path(variable("TROUPE_SCRATCH")) / (".gpu-" + card), O_RDWR | O_CREAT);
      if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) continue;
      locks.push_back(std::move(lock));
      taken.push_back(card);
      if (taken.size() == wanted) return locks;
    }
  }
  throw Failure(Fault::Conflict, "it was interrupted while it waited for a GPU");
}

pid_t start(Launch launch, const Fd& input, const Fd& output, const Fd& errors) {
  const pid_t child = fork();
  if (child < 0) throw Failure(system_failure("cannot fork").value());
  if (child > 0) {
    setpgid(child, child);
    return child;
  }
  setpgid(0, 0);
  dup2(input.get(), STDIN_FILENO);
  dup2(output.get(), STDOUT_FILENO);
  dup2(errors.get(), STDERR_FILENO);
  write_all(STDERR_FILENO, text("srun: error: {}\n", execute(std::move(launch)).message));
  _exit(2);
}

// False if there is nothing to read just now.
bool pass_on(Fd& from, SecretStream& stream, StepFrame kind) {
  std::array<char, 16000> buffer{};
  const ssize_t count = from ? read(from.get(), buffer.data(), buffer.size()) : 0;
  if (count == 0) from = {};
  if (count > 0) send_step_frames(stream, kind, {buffer.data(), static_cast<std::size_t>(count)});
  return count > 0;
}

int relay(SecretStream& stream, pid_t child, const Fd& ended, Fd output, Fd errors) {
  for (const Fd* fd : {&output, &errors}) fcntl(fd->get(), F_SETFL, O_NONBLOCK);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    std::array<pollfd, 4> fds{{{stream.socket(), POLLIN, 0},
                               {ended.get(), POLLIN, 0},
                               {output.get(), POLLIN, 0},
                               {errors.get(), POLLIN, 0}}};
    poll(fds.data(), fds.size(), -1);
    if (fds[0].revents != 0)
      kill(-child, static_cast<int>(parse_integer(read_step_frame(stream).second).value_or(0)));
    if (fds[1].revents != 0) std::ignore = read_all(ended.get(), "signals", sizeof(signalfd_siginfo));
    pass_on(output, stream, StepFrame::Output);
    pass_on(errors, stream, StepFrame::Errors);
  }
  // What it leaves behind may write for ever.
  for (int reads = 0; reads < 64 && pass_on(output, stream, StepFrame::Output); ++reads) {
  }
  for (int reads = 0; reads < 64 && pass_on(errors, stream, StepFrame::Errors); ++reads) {
  }
  return shell_status(status);
}

int run(SecretStream& stream, Request& request) {
  Variables sent;
  for (const std::string& each : words_in(request[StepFrame::Variables])) {
    sent.emplace(each.substr(0, each.find('=')), each.substr(each.find('=') + 1));
  }
  Variables env = on_this_node(std::move(sent), all_variables());
  std::vector<Fd> locks;
  if (const std::int64_t wanted = parse_integer(request[StepFrame::Gpus]).value_or(0); wanted > 0) {
    Strings cards;
    locks = take_gpus(static_cast<std::size_t>(wanted), stream.socket(), cards);
    env["CUDA_VISIBLE_DEVICES"] = join(cards, ",");
  }
  // No folder is sent for that of the job, which an upload has at a different path on each node.
  const std::string& folder = request[StepFrame::Folder];
  Launch launch{.argv = words_in(request[StepFrame::Words]), .workdir = joined_path(variable("PWD"), folder)};
  if (folder.starts_with('/')) launch.workdir = folder;
  env["PWD"] = launch.workdir;
  for (const auto& [name, value] : env) launch.env.push_back(text("{}={}", name, value));

  const sigset_t children = block_signals({SIGCHLD});
  block_signals({SIGPIPE});
  const Fd ended(signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK));
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  const Fd input = memory_file("stdin", request[StepFrame::Input]);
  lseek(input.get(), 0, SEEK_SET);
  const pid_t child =
      start(std::move(launch), input, std::exchange(output.write, {}), std::exchange(errors.write, {}));
  const auto status =
      guarded([&] { return relay(stream, child, ended, std::move(output.read), std::move(errors.read)); });
  kill(-child, SIGKILL);
  return must(status);
}

}  // namespace

void serve_step(SecretStream& stream) {
  Request request = read_request(stream);
  stream.set_patience({});
  const auto status = guarded([&] { return run(stream, request); });
  if (!status) send_step_frames(stream, StepFrame::Errors, text("srun: error: {}\n", status.error().message));
  send_step_frames(stream, StepFrame::Status, std::to_string(status.value_or(1)));
}

}  // namespace troupe
