#include "runtime/images/skopeo.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/images/credentials.hpp"
#include "runtime/posix/disk_use.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

namespace {

using Kind = ImageName::Kind;

constexpr Duration longest_silence = 2min;
constexpr int tries = 3;

// Proxies and authorities, but none of the agent's own credentials.
Strings tool_environment() {
  Strings env{"HOME=/nonexistent"};
  for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
                           "SSL_CERT_FILE", "SSL_CERT_DIR", "CONTAINERS_REGISTRIES_CONF"}) {
    if (const char* value = secure_getenv(name)) env.push_back(text("{}={}", name, value));
  }
  return env;
}

// Of its layers; none for a list of manifests.
Bytes size_in(const std::string& manifest) {
  Value parsed = parse_json(manifest, "manifest").value_or(Value{});
  Bytes total;
  if (parsed.kind != Value::Kind::Map) return total;
  for (Value& layer : parsed.at("layers").items) {
    total += Bytes{
        std::clamp<std::int64_t>(parse_integer(layer.at("size").text).value_or(0), 0, std::int64_t{1} << 40)};
  }
  return total;
}

struct Sign {
  Obstacle obstacle;
  const char* words;
  const char* meaning;
};

// The first that matches counts.
constexpr std::array<Sign, 6> signs{{
    {Obstacle::RegistryUntrusted, "http response to https client|x509:|tls: failed to verify",
     "its registry is not trusted"},
    {Obstacle::RegistryUnreachable,
     "dial tcp|connection reset|timeout|timed out|too many requests|toomanyrequests|unexpected eof|: "
     "eof|internal server error|bad gateway|service unavailable",
     "its registry cannot be reached"},
    {Obstacle::ImageDenied, "unauthorized|authentication required|denied|invalid username|forbidden",
     "access was refused"},
    {Obstacle::ImageUnusable, "no image found in", "it is not for this node's processor"},
    {Obstacle::ImageNotFound, "manifest unknown|name unknown|not found|no such file|no descriptor found",
     "there is no such image or tag"},
    {Obstacle::RegistryUnreachable, "pinging container registry", "its registry cannot be reached"},
}};

}  // namespace

Obstruction explain_failure(const std::string& errors, const ImageName& name) {
  std::string said(trim(errors));
  if (const auto start = said.rfind("msg=\""); start != std::string::npos)
    said = said.substr(start + 5, said.size() - start - 6);
  std::erase(said, '\\');
  // The image's own name may hold any of the words.
  std::string words = lower(said);
  for (const std::string& own : {lower(name.place.substr(name.place.find('/') + 1)),
                                 lower(name.version.substr(name.version.empty() ? 0 : 1))}) {
    for (const std::string& form : {"/" + own, ":" + own, "manifest " + own + " in"}) {
      for (auto at = words.find(form); !own.empty() && at != std::string::npos; at = words.find(form))
        words.erase(at, form.size());
    }
  }
  constexpr std::size_t longest = 200;
  const auto cut = said.size() > longest ? said.find(": ", said.size() - longest) : std::string::npos;
  const std::string detail = printable(cut == std::string::npos ? said : said.substr(cut + 2));
  for (const Sign& sign : signs) {
    const auto occurs = [&](const std::string& word) { return words.find(word) != std::string::npos; };
    const bool remote =
        sign.obstacle == Obstacle::RegistryUnreachable || sign.obstacle == Obstacle::RegistryUntrusted;
    if ((!remote || name.kind == Kind::Registry) && std::ranges::any_of(split(sign.words, '|'), occurs)) {
      return {.obstacle = sign.obstacle,
              .message = text("image {}: {} ({})", name.written(), sign.meaning, detail)};
    }
  }
  return {.obstacle = Obstacle::ImageUnusable,
          .message = text("image {} cannot be read{}: {}", name.written(),
                          name.kind == Kind::Registry
                              ? ""
                              : " as an OCI layout, or an archive of `docker save` or `skopeo copy`",
                          detail)};
}

Skopeo::Skopeo(const PreparationStep& step, std::function<void()> check)
    : step_(step), check_(std::move(check)), name_(must(parse_image(step.surroundings.image))) {}

std::optional<Account> Skopeo::reader() const {
  return name_.kind == Kind::Registry ? std::nullopt : step_.so_far.account;
}

std::string Skopeo::run_once(const Strings& arguments, const std::function<bool()>& advances) {
  ToolCall call{.argv = {"skopeo"}, .env = tool_environment(), .account = reader()};
  call.argv.insert(call.argv.end(), arguments.begin(), arguments.end());
  Fd credentials;
  if (name_.kind == Kind::Registry) {
    credentials = memory_file("credentials", credentials_for(name_.registry(), step_.so_far));
    call.passed = credentials.get();
    call.argv.emplace_back("--authfile=/proc/self/fd/3");
    if (parse_address(name_.registry(), 0, "").value_or(HostPort{.host = "elsewhere"}).means_loopback()) {
      call.argv.emplace_back(arguments.front() == "copy" ? "--src-tls-verify=false" : "--tls-verify=false");
    }
  }
  Uptime advanced_at = boot_time();
  call.tick = [&] {
    check_();
    if (advances() || name_.kind != Kind::Registry) advanced_at = boot_time();
    if (boot_time() - advanced_at < longest_silence) return;
    throw Obstructed(Obstacle::RegistryUnreachable, text("image {}: its registry has sent nothing for {}",
                                                         name_.written(), longest_silence));
  };
  ToolResult result = run_tool(std::move(call));
  if (result.succeeded) return std::move(result.output);
  if (result.errors.find("no space left on device") != std::string::npos)
    throw Failure(Fault::Storage, "the node has no room for image " + name_.written());
  const Obstruction failed = explain_failure(result.errors, name_);
  throw Obstructed(failed.obstacle, failed.message);
}

std::string Skopeo::run(const Strings& arguments, const std::function<bool()>& advances) {
  for (int tried = 1;; ++tried) {
    try {
      return run_once(arguments, advances);
    } catch (const Obstructed& thrown) {
      if (!is_transient(thrown.obstacle()) || tried == tries) throw;
      step_.tell(
          {.reason = "ImageRetry", .message = text("trying again in {}s, after: {}", tried, thrown.what())});
    }
    for (const Uptime until = boot_time() + 1s * tried; boot_time() < until;
         std::this_thread::sleep_for(50ms))
      check_();
  }
}

std::string Skopeo::manifest_of(const std::string& reference) {
  if (name_.kind == Kind::Registry) return run({"inspect", "--raw", reference}, [] { return false; });
  // skopeo leaves what it has unpacked behind if it fails.
  std::string folder = "/var/tmp/troupe-image-XXXXXX";
  const auto account = reader();
  if (mkdtemp(folder.data()) == nullptr ||
      (account && chown(folder.c_str(), account->uid, account->gid) != 0)) {
    throw Failure(system_failure("cannot create " + folder).value());
  }
  const Lifetime unpacked = on_drop([&] { std::ignore = remove_tree(folder); });
  return run({"inspect", "--raw", "--tmpdir=" + folder, reference}, [] { return false; });
}

// skopeo unpacks a whole archive to say what is in it, so the answer is kept while the file stays the same.
ImageDigest Skopeo::identify_file() {
  static std::mutex mutex;
  static std::map<std::string, std::pair<Kind, ImageDigest>> known;
  struct stat file{};
  const auto examine = [&](const Path& path) {
    const Fd opened = open_file(path, O_RDONLY | O_NONBLOCK);
    if (opened && fstat(opened.get(), &file) == 0 && (S_ISDIR(file.st_mode) || S_ISREG(file.st_mode))) return;
    throw Obstructed(errno == EACCES ? Obstacle::ImageDenied : Obstacle::ImageNotFound,
                     system_failure("image " + path.string(), opened ? EINVAL : errno).value().message);
  };
  acting_as(reader(), [&] {
    examine(name_.place);
    if (!S_ISDIR(file.st_mode)) return;
    name_.kind = Kind::Layout;
    examine(Path(name_.place) / "index.json");
  });
  const std::string key = text("{} {} {} {} {}.{}", step_.owner, step_.surroundings.image, file.st_ino,
                               file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
  if (const std::scoped_lock lock(mutex); known.contains(key)) {
    name_.kind = known[key].first;
    return known[key].second;
  }
  if (name_.kind == Kind::Path) {
    name_.kind = Kind::DockerArchive;
    if (!guarded([&] { manifest_of(name_.written()); })) name_.kind = Kind::OciArchive;
  }
  ImageDigest digest{"sha256:" + fingerprint(manifest_of(name_.written()))};
  const std::scoped_lock lock(mutex);
  if (known.size() >= 1024) known.clear();
  known[key] = {name_.kind, digest};
  return digest;
}

ImageDigest Skopeo::resolve() {
  if (name_.kind != Kind::Registry) return identify_file();
  return {"sha256:" + fingerprint(manifest_of("docker://" + name_.written()))};
}

std::string Skopeo::copy(const ImageDigest& digest, const Path& folder) {
  const bool remote = name_.kind == Kind::Registry;
  if (!remote && identify_file() != digest) {
    throw Obstructed(Obstacle::ImageNotFound,
                     text("image {} is no longer {}, which the task began with", name_.written(), digest));
  }
  const std::string source = remote ? text("docker://{}@{}", name_.place, digest) : name_.written();
  const Bytes total = remote ? size_in(manifest_of(source)) : Bytes{};
  step_.tell({.reason = "ImagePulling",
              .message = text("pulling image {}{}", name_.written(), total ? text(", {}", total) : "")});
  Bytes seen;
  Bytes told;
  const auto advances = [&] {
    const Bytes before = std::exchange(seen, disk_use(folder));
    if (seen - told >= std::max(total ? Bytes{total.value / 10} : one_gibibyte, one_mebibyte)) {
      told = seen;
      step_.tell({.reason = "ImagePulling",
                  .message = text("pulling image {}: {}{}", name_.written(), seen,
                                  total ? text(" of {}", total) : " so far")});
    }
    return seen != before;
  };
  const std::string layout = text("oci:{}/layout:image", folder.string());
  run({"copy", "--quiet", "--remove-signatures", "--tmpdir=" + folder.string(), source, layout}, advances);
  return run({"inspect", "--config", layout}, [] { return true; });
}

}  // namespace troupe
