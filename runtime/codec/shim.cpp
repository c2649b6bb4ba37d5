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
          .leased = in.getLeased()};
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

static void put(schema::ShimRequest::Builder out, const ShimRequest& request) {
  out.setCommand(static_cast<schema::ShimCommand>(request.command));
  out.setUntil(micros(request.until));
}

static ShimRequest get(schema::ShimRequest::Reader in) {
  return {.command = from_wire<ShimCommand>(in.getCommand()), .until = uptime_at(in.getUntil())};
}

static void put(schema::ShimNotice::Builder out, const RunStatus& status) {
  out.setVersion(1);
  put(out.initStatus(), status);
}

static RunStatus get(schema::ShimNotice::Reader in) { return get(in.getStatus()); }

}  // namespace mapping

TROUPE_CODEC(Launch, Launch)
TROUPE_CODEC(StartMarker, StartMarker)
TROUPE_CODEC(ShimRequest, ShimRequest)
TROUPE_CODEC(RunStatus, ShimNotice)

}  // namespace troupe
