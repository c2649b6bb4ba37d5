#include "runtime/images/bundle.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/formats/forms.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

namespace {

namespace fs = std::filesystem;

constexpr const char* init_path = "/.troupe/init";

// Its links are followed as they would be inside.
std::string read_within(const Path& image, const char* path) {
  const Fd root = open_file(image, O_PATH);
  const open_how how{.flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
                     .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
  const Fd file(static_cast<int>(syscall(SYS_openat2, root.get(), path, &how, sizeof how)));
  return read_all(file.get(), path, std::size_t{1} << 20U).value_or("");
}

// With the entry in place of any that has its name or its number.
std::string with_entry(const std::string& database, const std::string& entry) {
  const Strings own = split(entry, ':');
  std::string content;
  for (const std::string& line : split(database, '\n')) {
    const Strings fields = split(line, ':');
    if (fields.size() > 2 && fields[0] != own[0] && fields[2] != own[2]) content += line + "\n";
  }
  return content + entry + "\n";
}

// The user exists there, and names resolve as on the node.
std::string furnish_layer(const Container& container, const std::optional<Account>& account) {
  const Path top = Path(container.layer) / "changes";
  const Account user = account.value_or(Account{.name = {"root"}});
  const std::string home = account ? "home/" + Path(user.name.value).filename().string() : "root";
  const auto own = [&](const Path& path, mode_t mode) {
    if (chmod(path.c_str(), mode) != 0 || (account && chown(path.c_str(), user.uid, user.gid) != 0)) {
      throw Failure(system_failure("cannot hand over " + path.string()).value());
    }
  };
  must(make_folder(Path(container.layer) / "work"));
  for (const std::string& folder : Strings{"", "etc", "tmp", Path(home).parent_path(), home}) {
    must(make_folder(top / folder));
    own(top / folder, folder == "tmp" ? 01777 : 0755);
  }
  StringMap files{
      {"hosts", read_file("/etc/hosts").value_or("")},
      {"resolv.conf", read_file("/etc/resolv.conf").value_or("")},
      {"passwd", with_entry(read_within(container.image, "/etc/passwd"),
                            text("{}:x:{}:{}::/{}:/bin/sh", user.name, user.uid, user.gid, home))}};
  if (account) {
    files["group"] =
        with_entry(read_within(container.image, "/etc/group"), text("{}:x:{}:", user.name, user.gid));
  }
  for (const auto& [name, content] : files) {
    must(write_file(top / "etc" / name, content));
    own(top / "etc" / name, 0644);
  }
  return "/" + home;
}

Value mount_of(const CdiMount& mount) {
  return Value::map({{"destination", Value::of(mount.path)},
                     {"source", Value::of(mount.host_path)},
                     {"type", Value::of(mount.type.empty() ? "bind" : mount.type)},
                     {"options", to_value(mount.options.empty() ? Strings{"rbind"} : mount.options)}});
}

Value mounts_of(const Prepared& prepared, const ContainerEdits& edits) {
  std::vector<CdiMount> all{
      {"proc", "/proc", "proc", {"nosuid", "noexec", "nodev"}},
      {"tmpfs", "/dev", "tmpfs", {"nosuid", "mode=755", "size=64m"}},
      {"devpts", "/dev/pts", "devpts", {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"}},
      // It counts as memory, so the replica's limit bounds it.
      {"shm", "/dev/shm", "tmpfs", {"nosuid", "nodev", "mode=1777", "size=100%"}},
      {"/sys", "/sys", "bind", {"rbind", "rro"}},
      {prepared.tools() + "/troupe-guest", init_path, "bind", {"bind"}}};
  for (const std::string& path : {prepared.scratch, prepared.hostfile, prepared.tools(), prepared.upload(),
                                  std::string("/dev/infiniband"), std::string("/dev/gdrdrv")}) {
    if (fs::exists(path)) all.push_back({.host_path = path, .path = path});
  }
  all.insert(all.end(), edits.mounts.begin(), edits.mounts.end());
  Value list = Value::list();
  for (const CdiMount& mount : all) list.items.push_back(mount_of(mount));
  return list;
}

Value process_of(const Prepared& prepared, const ContainerEdits& edits) {
  Account user = prepared.account.value_or(Account{});
  if (geteuid() == 0) user.groups.insert(user.groups.end(), edits.groups.begin(), edits.groups.end());
  // Only root's own tasks have any: those that installing packages takes.
  const Value powers =
      to_value(geteuid() == 0 && !prepared.account
                   ? Strings{"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_FSETID", "CAP_KILL",
                             "CAP_SETGID", "CAP_SETUID", "CAP_NET_BIND_SERVICE", "CAP_IPC_LOCK"}
                   : Strings{});
  return Value::map(
      {{"args", to_value(Strings{init_path})},
       {"cwd", Value::of("/")},
       {"env", to_value(Strings{"TROUPE_SCRATCH=" + prepared.scratch, "HOME=/"})},
       {"user", Value::map({{"uid", to_value(user.uid)},
                            {"gid", to_value(user.gid)},
                            {"additionalGids", to_value(user.groups)}})},
       {"capabilities", Value::map({{"bounding", powers}, {"effective", powers}, {"permitted", powers}})},
       {"noNewPrivileges", Value::boolean(true)}});
}

// The network and the host name stay the node's.
Value isolation() {
  const auto space = [](const char* type) { return Value::map({{"type", Value::of(type)}}); };
  Value settings = Value::map({{"namespaces", Value::list({space("mount"), space("pid"), space("ipc")})}});
  if (geteuid() == 0) return settings;
  const auto as_root = [](std::uint32_t id) {
    return Value::list({Value::map(
        {{"containerID", Value::number(0)}, {"hostID", Value::number(id)}, {"size", Value::number(1)}})});
  };
  settings.at("namespaces").items.push_back(space("user"));
  settings.set("uidMappings", as_root(geteuid()));
  settings.set("gidMappings", as_root(getegid()));
  return settings;
}

Value hooks_of(const ContainerEdits& edits) {
  Value hooks = Value::map();
  for (const CdiHook& hook : edits.hooks) {
    Value& stage = hooks.at(hook.stage);
    stage.kind = Value::Kind::List;
    stage.items.push_back(Value::map(
        {{"path", Value::of(hook.path)}, {"args", to_value(hook.args)}, {"env", to_value(hook.env)}}));
  }
  return hooks;
}

}  // namespace

std::string make_bundle(const Container& container, const Prepared& prepared, const ContainerEdits& edits) {
  const Path bundle = container.bundle;
  for (const char* folder : {"rootfs", "image", "state"}) must(make_folder(bundle / folder));
  const Value config = Value::map({{"ociVersion", Value::of("1.0.2")},
                                   {"root", Value::map({{"path", Value::of("rootfs")}})},
                                   {"process", process_of(prepared, edits)},
                                   {"mounts", mounts_of(prepared, edits)},
                                   {"hooks", hooks_of(edits)},
                                   {"linux", isolation()}});
  must(write_file(bundle / "config.json", to_json(config)));
  return furnish_layer(container, prepared.account);
}

}  // namespace troupe
