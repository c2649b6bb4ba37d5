#include "runtime/codec/mapping.hpp"
#include "schemas/shim.capnp.h"

namespace troupe {
namespace mapping {

static void put(schema::Launch::Builder out, const Launch& launch) {
  put(out.initKey(), launch.key);
  out.setScript(view(launch.script));
  put(out.initArgv(count(launch.argv)), launch.argv);
  put(out.initEnv(count(launch.env)), launch.env);
  out.setWorkdir(view(launch.workdir));
  out.setGrace(launch.grace.count());
  put(out.initGpus(), launch.gpus);
}

static Launch get(schema::Launch::Reader in) {
  return {.key = get(in.getKey()),
          .script = get(in.getScript()),
          .argv = get(in.getArgv()),
          .env = get(in.getEnv()),
          .workdir = get(in.getWorkdir()),
          .grace = Duration{in.getGrace()},
          .gpus = get(in.getGpus())};
}

static void put(schema::StartMarker::Builder out, const StartMarker& marker) {
  out.setBootId(view(marker.boot_id));
  out.setShim(marker.shim.value);
  put(out.initStarted(), marker.started);
  put(out.initGpus(), marker.gpus);
}

static StartMarker get(schema::StartMarker::Reader in) {
  return {.boot_id = get(in.getBootId()),
          .shim = {in.getShim()},
          .started = get(in.getStarted()),
          .gpus = get(in.getGpus())};
}

static void put(schema::ShimRequest::Builder out, ShimCommand command) {
  out.setCommand(static_cast<schema::ShimCommand>(command));
}

static ShimCommand get(schema::ShimRequest::Reader in) { return from_wire<ShimCommand>(in.getCommand()); }

static void put(schema::ShimNotice::Builder out, const RunStatus& status) {
  out.setVersion(1);
  put(out.initStatus(), status);
}

static RunStatus get(schema::ShimNotice::Reader in) { return get(in.getStatus()); }

}  // namespace mapping

TROUPE_CODEC(Launch, Launch)
TROUPE_CODEC(StartMarker, StartMarker)
TROUPE_CODEC(ShimCommand, ShimRequest)
TROUPE_CODEC(RunStatus, ShimNotice)

}  // namespace troupe
