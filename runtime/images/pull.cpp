#include "runtime/images/pull.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/forms.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/images/skopeo.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

namespace {

namespace fs = std::filesystem;

Strings texts(Value& parent, std::string_view key) {
  return parent.at(key).is_null() ? Strings{} : from_value<Strings>(parent.at(key));
}

ImageConfig read_config(const std::string& json, const std::string& image) {
  Value whole =
      must(parse_json(json, "the configuration of image " + image, {.bytes = std::size_t{8} << 20U}));
  utsname machine{};
  uname(&machine);
  const StringMap processors{{"x86_64", "amd64"}, {"aarch64", "arm64"}};
  const auto own = processors.find(static_cast<const char*>(machine.machine));
  if (const std::string built = whole.at("architecture").text;
      own != processors.end() && !built.empty() && built != own->second) {
    throw Obstructed(Obstacle::ImageUnusable,
                     text("image {} is for {}, and the node is {}", image, printable(built), own->second));
  }
  Value& given = whole.at("config");
  ImageConfig config{
      .argv = texts(given, "Entrypoint"), .env = texts(given, "Env"), .workdir = given.at("WorkingDir").text};
  config.entry_words = config.argv.size();
  std::ranges::copy(texts(given, "Cmd"), std::back_inserter(config.argv));
  if (!config.workdir.starts_with('/')) config.workdir.insert(0, "/");
  return config;
}

// Its user had it, and the agent must not be led by a link to read what they may not.
void take_back(const Path& folder) {
  const auto take = [](const Path& path) {
    return lchown(path.c_str(), geteuid(), getegid()) == 0 && fs::is_directory(fs::symlink_status(path)) &&
           chmod(path.c_str(), 0700) == 0;
  };
  bool sound = take(folder);
  for (auto entry = fs::recursive_directory_iterator(folder); sound && entry != fs::end(entry); ++entry) {
    const auto status = fs::symlink_status(entry->path());
    sound = fs::is_directory(status) ? take(entry->path()) : fs::is_regular_file(status);
  }
  if (!sound)
    throw Obstructed(Obstacle::ImageUnusable, "the copy of the image was changed while it was made");
}

// Where files cannot be shown as the user's own, they can at least be read.
void open_to_all(const Path& root) {
  const auto open = [](const Path& path) {
    const auto status = fs::symlink_status(path);
    if (fs::is_symlink(status)) return;
    const bool entered =
        fs::is_directory(status) || (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
    const fs::perms wanted = status.permissions() | static_cast<fs::perms>(entered ? 0555 : 0444);
    if (wanted != status.permissions()) fs::permissions(path, wanted);
  };
  open(root);
  for (const auto& entry : fs::recursive_directory_iterator(root)) open(entry.path());
}

void fill(const PreparationStep& step, Skopeo& skopeo, const Path& folder, const Path& staging,
          const std::function<void()>& check) {
  const std::string image = skopeo.name().written();
  const auto reader = skopeo.reader();
  std::string copy = (reader ? staging : folder) / "troupe-image-XXXXXX";
  if (mkdtemp(copy.data()) == nullptr || (reader && chown(copy.c_str(), reader->uid, reader->gid) != 0)) {
    throw Failure(system_failure("cannot create " + copy).value());
  }
  const Lifetime copied = on_drop([&] { std::ignore = remove_tree(copy); });
  const std::string config = skopeo.copy(step.so_far.digest, copy);
  read_config(config, image);
  if (reader) take_back(copy);

  step.tell({.reason = "ImageUnpacking", .message = "unpacking image " + image});
  const Uptime began = boot_time();
  Duration next = 2min;
  const auto tick = [&] {
    check();
    if (boot_time() - began < next) return;
    step.tell(
        {.reason = "ImageUnpacking", .message = text("still unpacking image {}, after {}", image, next)});
    next += 2min;
  };
  // All files become the agent's, and none a device.
  const ToolResult unpacked = run_tool({.argv = {"umoci", "--log=error", "raw", "unpack", "--rootless",
                                                 "--image", copy + "/layout:image", folder / "rootfs"},
                                        .tick = tick});
  if (unpacked.errors.find("no space left on device") != std::string::npos)
    throw Failure(Fault::Storage, "the node has no room for image " + image);
  if (!unpacked.succeeded) {
    throw Obstructed(Obstacle::ImageUnusable,
                     text("image {} cannot be unpacked: {}", image, printable(trim(unpacked.errors))));
  }
  open_to_all(folder / "rootfs");
  must(write_file(folder / "config.json", config));
}

}  // namespace

PulledImage pull_image(const PreparationStep& step, const Shelf& shelf, const Path& staging,
                       const std::function<void()>& check) {
  Skopeo skopeo(step, check);
  const ImageName name = skopeo.name();
  // By its origin too: knowing a digest must not open another's private image, and a file is its user's word.
  const std::string origin =
      name.kind == ImageName::Kind::Registry ? name.place : text("{} {}", step.owner, name.place);
  bool waiting = false;
  const auto wait = [&] {
    check();
    if (!std::exchange(waiting, true))
      step.tell({.message = "waiting for its node to pull image " + name.written()});
  };
  Shelf::Item item = shelf.obtain(
      "image-" + fingerprint(origin + "@" + step.so_far.digest.value),
      [&](const Path& folder) { fill(step, skopeo, folder, staging, check); }, wait);
  return {.files = item.folder / "rootfs",
          .config = read_config(must(read_file(item.folder / "config.json")), name.written()),
          .hold = std::move(item.hold)};
}

}  // namespace troupe
