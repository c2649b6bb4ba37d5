#include "runtime/codec/mapping.hpp"
#include "schemas/shim.capnp.h"

namespace troupe {
namespace mapping {

static void put(schema::Account::Builder out, const Account& account) {
  out.setName(view(account.name.value));
  out.setUid(account.uid);
  out.setGid(account.gid);
  out.setGroups(kj::arrayPtr(account.groups.data(), account.groups.size()));
  out.setHome(view(account.home));
}

static Account get(schema::Account::Reader in) {
  return {.name = {get(in.getName())},
          .uid = in.getUid(),
          .gid = in.getGid(),
          .groups = get_each(in.getGroups(), [](std::uint32_t group) { return group; }),
          .home = get(in.getHome())};
}

static void put(schema::Container::Builder out, const Container& container) {
  out.setRunc(view(container.runc));
  out.setBundle(view(container.bundle));
  out.setImage(view(container.image));
  out.setLayer(view(container.layer));
}

static Container get(schema::Container::Reader in) {
  return {.runc = get(in.getRunc()),
          .bundle = get(in.getBundle()),
          .image = get(in.getImage()),
          .layer = get(in.getLayer())};
}

static void put_confinement(schema::Launch::Builder out, const Confinement& confinement) {
  put_each(out.initGroups(count(confinement.groups)), confinement.groups,
           [](schema::Cgroup::Builder each, const Cgroup& group) {
             each.setFolder(view(group.folder));
             put(each.initSettings(count(group.settings)), group.settings);
           });
  out.setDeviceGroup(view(confinement.device_group));
  out.setDeniedDevices(kj::arrayPtr(confinement.denied_devices.data(), confinement.denied_devices.size()));
  out.setMemoryLimit(confinement.memory_limit.value);
}

static Confinement get_confinement(schema::Launch::Reader in) {
  const auto group = [](schema::Cgroup::Reader each) {
    return Cgroup{.folder = get(each.getFolder()), .settings = get(each.getSettings())};
  };
  return {.groups = get_each(in.getGroups(), group),
          .device_group = get(in.getDeviceGroup()),
          .denied_devices = get_each(in.getDeniedDevices(), [](std::uint64_t device) { return device; }),
          .memory_limit = {in.getMemoryLimit()}};
}

static void put(schema::Launch::Builder out, const Launch& launch) {
  put(out.initKey(), launch.key);
  out.setScript(view(launch.script));
  put(out.initArgv(count(launch.argv)), launch.argv);
  put(out.initEnv(count(launch.env)), launch.env);
  out.setWorkdir(view(launch.workdir));
  out.setGrace(launch.grace.count());
  put(out.initGpus(), launch.gpus);
  if (launch.account) put(out.initAccount(), *launch.account);
  out.setLogLimit(launch.log_limit.value);
  out.setLeased(launch.leased);
  put_confinement(out, launch.confinement);
  if (launch.container) put(out.initContainer(), *launch.container);
  put(out.initMounts(count(launch.mounts)), launch.mounts);
  put(out.initMasked(count(launch.masked)), launch.masked);
  if (launch.health_check) put(out.initHealthCheck(), *launch.health_check);
  put(out.initFiles(count(launch.files)), launch.files);
  out.setName(view(launch.name));
  put_each(out.initInit(count(launch.init)), launch.init,
           [](schema::Launch::Builder each, const Launch& step) { put(each, step); });
}

static Launch get(schema::Launch::Reader in) {
  return {.key = get(in.getKey()),
          .script = get(in.getScript()),
          .argv = get(in.getArgv()),
          .env = get(in.getEnv()),
          .workdir = get(in.getWorkdir()),
          .grace = Duration{in.getGrace()},
          .gpus = get(in.getGpus()),
          .account = in.hasAccount() ? std::optional(get(in.getAccount())) : std::nullopt,
          .log_limit = {in.getLogLimit()},
          .leased = in.getLeased(),
          .confinement = get_confinement(in),
          .container = in.hasContainer() ? std::optional(get(in.getContainer())) : std::nullopt,
          .mounts = get(in.getMounts()),
          .masked = get(in.getMasked()),
          .health_check = in.hasHealthCheck() ? std::optional(get(in.getHealthCheck())) : std::nullopt,
          .files = get(in.getFiles()),
          .name = get(in.getName()),
          .init = get_each(in.getInit(), [](schema::Launch::Reader each) { return get(each); })};
}

static void put(schema::StartMarker::Builder out, const StartMarker& marker) {
  out.setBootId(view(marker.boot_id));
  out.setShim(marker.shim.value);
  put(out.initStarted(), marker.started);
  put(out.initGpus(), marker.gpus);
  out.setLeased(marker.leased);
}

static StartMarker get(schema::StartMarker::Reader in) {
  return {.boot_id = get(in.getBootId()),
          .shim = {in.getShim()},
          .started = get(in.getStarted()),
          .gpus = get(in.getGpus()),
          .leased = in.getLeased()};
}

static void put(schema::SessionRequest::Builder out, const SessionRequest& request) {
  out.setKind(static_cast<schema::SessionRequest::Kind>(request.kind));
  put(out.initArgv(count(request.argv)), request.argv);
  if (request.terminal) {
    auto terminal = out.initTerminal();
    terminal.setType(view(request.terminal->type));
    terminal.setRows(request.terminal->size.rows);
    terminal.setColumns(request.terminal->size.columns);
  }
  out.setPort(request.port.value);
  out.setVital(request.vital);
}

static SessionRequest get(schema::SessionRequest::Reader in) {
  const auto given = in.getTerminal();
  const Terminal terminal{.type = get(given.getType()), .size = {given.getRows(), given.getColumns()}};
  return {.kind = from_wire<SessionRequest::Kind>(in.getKind()),
          .argv = get(in.getArgv()),
          .terminal = in.hasTerminal() ? std::optional(terminal) : std::nullopt,
          .port = {in.getPort()},
          .vital = in.getVital()};
}

static void put(schema::ShimRequest::Builder out, const ShimRequest& request) {
  out.setCommand(static_cast<schema::ShimCommand>(request.command));
  out.setUntil(micros(request.until));
  if (request.command == ShimCommand::Spawn) put(out.initSession(), request.session);
}

static ShimRequest get(schema::ShimRequest::Reader in) {
  return {.command = from_wire<ShimCommand>(in.getCommand()),
          .until = uptime_at(in.getUntil()),
          .session = get(in.getSession())};
}

static void put(schema::ShimNotice::Builder out, const ShimNotice& notice) {
  out.setVersion(notice.version);
  put(out.initStatus(), notice.status);
}

static ShimNotice get(schema::ShimNotice::Reader in) {
  return {.version = in.getVersion(), .status = get(in.getStatus())};
}

}  // namespace mapping

TROUPE_CODEC(Launch, Launch)
TROUPE_CODEC(StartMarker, StartMarker)
TROUPE_CODEC(ShimRequest, ShimRequest)
TROUPE_CODEC(RunStatus, RunStatus)
TROUPE_CODEC(ShimNotice, ShimNotice)
TROUPE_CODEC(SessionRequest, SessionRequest)

}  // namespace troupe
