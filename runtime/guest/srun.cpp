#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "runtime/base/format.hpp"
#include "runtime/guest/gang_link.hpp"
#include "runtime/guest/guest.hpp"
#include "runtime/model/mount.hpp"
#include "runtime/posix/processes.hpp"
#include "runtime/slurm/notation.hpp"
#include "runtime/slurm/step.hpp"

namespace troupe {

namespace {

constexpr std::size_t longest_input = std::size_t{16} << 20U;

// Steps may start at the same moment, and only one makes each folder.
std::size_t next_step_number() {
  const Path steps = Path(variable("TROUPE_SCRATCH")) / ".steps";
  mkdir(steps.c_str(), 0700);
  std::size_t number = 0;
  while (mkdir((steps / std::to_string(number)).c_str(), 0700) != 0 && errno == EEXIST) ++number;
  return number;
}

std::string input_of(const JobStep& step) {
  if (step.input == "none") return "";
  const bool own = step.input.empty() || step.input == "all";
  std::string input = must(own ? read_all(STDIN_FILENO, "stdin", longest_input + 1)
                               : read_file(step.input, longest_input + 1));
  if (input.size() > longest_input)
    throw Failure(Fault::TooLarge, "its input is over the limit of 16 MiB; use a file");
  return input;
}

// Passes on whole lines, so that those of several processes do not mix.
class Lines {
 public:
  Lines(int fd, std::string label, bool unbuffered)
      : fd_(fd), label_(std::move(label)), unbuffered_(unbuffered) {}

  void add(std::string_view bytes, bool last = false) {
    constexpr std::size_t longest_line = 65536;
    pending_ += bytes;
    const bool all = last || unbuffered_ || pending_.size() > longest_line;
    const std::size_t whole = all ? pending_.size() : pending_.find_last_of("\r\n") + 1;
    std::string out;
    for (const char letter : std::string_view(pending_).substr(0, whole)) {
      if (std::exchange(at_start_, letter == '\n')) out += label_;
      out += letter;
    }
    write_all(fd_, out);
    pending_.erase(0, whole);
  }

 private:
  int fd_;
  std::string label_;
  bool unbuffered_;
  bool at_start_ = true;
  std::string pending_;
};

struct Remote {
  Remote(std::size_t rank_in_step, std::size_t replica, Lines out, Lines err)
      : rank(rank_in_step),
        node(replica),
        stream(secure(reach(replica), SecretStream::End::Connecting)),
        output(std::move(out)),
        errors(std::move(err)) {}

  std::size_t rank;
  std::size_t node;
  SecretStream stream;
  Lines output;
  Lines errors;
};

class Runner {
 public:
  explicit Runner(JobStep step) : step_(std::move(step)), input_(input_of(step_)) {
    const std::string folder =
        step_.folder.empty() ? std::filesystem::current_path() : std::filesystem::absolute(step_.folder);
    folder_ = path_below(variable("TROUPE_BATCH_FOLDER"), folder).value_or(folder);
  }

  int run() {
    sigset_t forwarded;
    sigfillset(&forwarded);
    for (const int own : {SIGCHLD, SIGCONT, SIGWINCH}) sigdelset(&forwarded, own);
    pthread_sigmask(SIG_BLOCK, &forwarded, nullptr);
    const Fd signals(signalfd(-1, &forwarded, SFD_CLOEXEC | SFD_NONBLOCK));
    for (std::size_t rank = 0; rank < step_.processes.size(); ++rank) start(rank);
    while (!remotes_.empty()) {
      std::vector<pollfd> fds;
      for (const Remote& remote : remotes_) fds.push_back({remote.stream.socket(), POLLIN, 0});
      fds.push_back({signals.get(), POLLIN, 0});
      poll(fds.data(), fds.size(), -1);
      auto ready = fds.begin();
      remotes_.remove_if([&](Remote& remote) { return (ready++)->revents != 0 && !listen_to(remote); });
      if (status_ != 0 && step_.kill_on_bad_exit && !std::exchange(killing_, true)) forward(SIGKILL);
      take_signals(signals);
    }
    return status_;
  }

 private:
  int sink(const std::string& pattern, Variables& env, int otherwise) {
    if (pattern.empty() || pattern == "all") return otherwise;
    const std::string path = pattern == "none"
                                 ? "/dev/null"
                                 : slurm_file_name(pattern, [&](const char* name) { return env[name]; });
    if (!files_.contains(path)) files_[path] = open_output(path, step_.append);
    return files_[path].get();
  }

  void start(std::size_t rank) {
    const StepProcess& process = step_.processes[rank];
    Variables env = process.own;
    env.insert(step_.env.begin(), step_.env.end());
    std::string variables;
    std::string words;
    for (const auto& [name, value] : env) variables += text("{}={}", name, value) + '\0';
    for (const std::string& word : step_.argv) words += word + '\0';
    const std::size_t width = std::to_string(step_.processes.size() - 1).size();
    const std::string label = step_.label ? text("{:>{}}: ", rank, width) : "";
    const int output = sink(step_.output, env, STDOUT_FILENO);
    const int errors = sink(step_.error, env, output == STDOUT_FILENO ? STDERR_FILENO : output);
    SecretStream& stream = remotes_
                               .emplace_back(rank, process.node, Lines(output, label, step_.unbuffered),
                                             Lines(errors, label, step_.unbuffered))
                               .stream;
    stream.write(step_word);
    send_step_frames(stream, StepFrame::Words, words);
    send_step_frames(stream, StepFrame::Variables, variables);
    send_step_frames(stream, StepFrame::Folder, folder_);
    send_step_frames(stream, StepFrame::Input, input_);
    send_step_frames(stream, StepFrame::Gpus, std::to_string(step_.gpus));
    send_step_frames(stream, StepFrame::Go, "");
    stream.set_patience({});
  }

  // False once its process has ended.
  bool listen_to(Remote& remote) {
    const auto frame = guarded([&] { return read_step_frame(remote.stream); });
    if (frame && frame->first != StepFrame::Status) {
      (frame->first == StepFrame::Output ? remote.output : remote.errors).add(frame->second);
      return true;
    }
    remote.output.add("", true);
    remote.errors.add("", true);
    const auto status = static_cast<int>(frame ? parse_integer(frame->second).value_or(1) : 1);
    if (status == 0 || killing_) return false;
    status_ = std::max(status_, status);
    write_all(STDERR_FILENO, text("srun: error: node {}: task {}: {}\n", remote.node, remote.rank,
                                  frame ? text("Exited with exit code {}", status) : frame.error().message));
    return false;
  }

  void take_signals(const Fd& signals) {
    for (signalfd_siginfo info{}; read(signals.get(), &info, sizeof info) > 0;) {
      // The shim tells every process of a stop by itself. From inside a container, it has no pid.
      const bool from_shim =
          info.ssi_pid == 0 || std::to_string(info.ssi_pid) == variable("TROUPE_BATCH_PARENT");
      if (!from_shim) forward(static_cast<int>(info.ssi_signo));
    }
  }

  void forward(int signal) {
    for (Remote& remote : remotes_) {
      std::ignore =
          guarded([&] { send_step_frames(remote.stream, StepFrame::Signal, std::to_string(signal)); });
    }
  }

  JobStep step_;
  std::string input_;
  std::string folder_;
  std::map<std::string, Fd> files_;
  std::list<Remote> remotes_;
  int status_ = 0;
  bool killing_ = false;
};

}  // namespace

int run_srun(const Strings& words) {
  if (words == Strings{"--version"} || words == Strings{"-V"}) {
    write_all(STDOUT_FILENO, "srun of Troupe\n");
    return 0;
  }
  replica_count();
  JobStep step = must(plan_step(words, all_variables(), next_step_number()));
  for (const std::string& warning : step.warnings)
    write_all(STDERR_FILENO, text("srun: warning: {}\n", warning));
  return Runner(std::move(step)).run();
}

int run_scontrol(const Strings& words) {
  const std::string what = words.size() >= 2 && lower(words[0]) == "show" ? lower(words[1]) : "";
  if (words.size() > 3 || !(what == "hostname" || what == "hostnames")) {
    throw Failure(Fault::Invalid, "only `scontrol show hostnames [LIST]` works under Troupe");
  }
  const Strings hosts = must(expand_hosts(words.size() == 3 ? words[2] : variable("SLURM_JOB_NODELIST")));
  write_all(STDOUT_FILENO, join(hosts, "\n") + "\n");
  return 0;
}

}  // namespace troupe
