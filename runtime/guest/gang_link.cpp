#include "runtime/guest/gang_link.hpp"

#include <fcntl.h>
#include <openssl/ssl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

constexpr Duration handshake_time = 10s;
constexpr std::size_t longest_frame = 16000;
constexpr std::size_t length_digits = 5;

std::string required(const char* name) {
  std::string value = variable(name);
  if (!value.empty()) return value;
  throw Failure(Fault::Invalid,
                text("{} is not set; this works only in the first replica of an mpi or slurm task", name));
}

}  // namespace

std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> env;
  for (char** entry = environ; *entry != nullptr; entry = std::next(entry)) {
    const std::string_view each = *entry;
    if (const auto equals = each.find('='); equals != std::string_view::npos) {
      env.emplace(each.substr(0, equals), each.substr(equals + 1));
    }
  }
  return env;
}

SecretStream secure(Fd socket, SecretStream::End end) {
  // The image's configuration is for another OpenSSL.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return {std::move(socket), end, required("TROUPE_GANG_KEY"), handshake_time};
}

std::size_t replica_count() { return split(required("TROUPE_PEERS"), ',').size(); }

Fd reach(std::size_t replica) {
  const HostPort address =
      must(parse_address(split(required("TROUPE_PEERS"), ',').at(replica), 0, "TROUPE_PEERS"));
  for (const Uptime limit = boot_time() + 60s;; std::this_thread::sleep_for(50ms)) {
    auto socket = connect_tcp(address, handshake_time);
    if (socket) return std::move(*socket);
    if (boot_time() > limit) {
      throw Failure(Fault::Unreachable, text("cannot reach replica {} at {}: {}", replica, address.describe(),
                                             socket.error().message));
    }
  }
}

void send_step_frames(SecretStream& stream, StepFrame kind, std::string_view bytes) {
  for (std::size_t sent = 0; sent == 0 || sent < bytes.size(); sent += longest_frame) {
    const std::string_view piece = bytes.substr(sent, longest_frame);
    stream.write(text("{}{:0{}}{}", static_cast<char>(kind), piece.size(), length_digits, piece));
  }
}

std::pair<StepFrame, std::string> read_step_frame(SecretStream& stream) {
  const std::string head = stream.read(1 + length_digits);
  const std::int64_t length = parse_integer(head.substr(1)).value_or(-1);
  if (length < 0) throw Failure(Fault::Invalid, "a frame is damaged");
  return {static_cast<StepFrame>(head.front()), stream.read(static_cast<std::size_t>(length))};
}

int shell_status(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

Fd open_output(const std::string& path, bool append) {
  std::error_code reported_below;
  std::filesystem::create_directories(Path(path).parent_path(), reported_below);
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (append ? 0 : O_TRUNC), 0666));
  if (!file) throw Failure(system_failure("cannot write its output to " + path).value());
  return file;
}

}  // namespace troupe
