#include "runtime/base/unicode.hpp"
#include "runtime/codec/mapping.hpp"

namespace troupe {
namespace mapping {

std::string flatten(capnp::MessageBuilder& message) {
  std::string bytes(capnp::computeSerializedSizeInWords(message) * sizeof(capnp::word), '\0');
  kj::ArrayOutputStream out(kj::arrayPtr(bytes.data(), bytes.size()).asBytes());
  capnp::writeMessage(out, message);
  return bytes;
}

Result<> with_message(std::string_view bytes, const std::function<void(capnp::MessageReader&)>& read) {
  if (bytes.size() < 2 * sizeof(capnp::word) || bytes.size() % sizeof(capnp::word) != 0) {
    return failure(Fault::Invalid, "it is cut short");
  }
  // The reader needs aligned words.
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  std::memcpy(words.asBytes().begin(), bytes.data(), bytes.size());
  try {
    // Bounds the work that a small message with looping pointers could cause.
    capnp::FlatArrayMessageReader reader(words, {.traversalLimitInWords = (words.size() * 4) + 64});
    read(reader);
    return {};
  } catch (const kj::Exception& error) {
    // It may quote the damaged bytes.
    return failure(Fault::Invalid, printable(error.getDescription().cStr()));
  } catch (const Failure& error) {
    return failure(error.error());
  }
}

void put(capnp::List<capnp::Text>::Builder out, const Strings& texts) {
  for (unsigned index = 0; index < out.size(); ++index) out.set(index, view(texts[index]));
}

Strings get(capnp::List<capnp::Text>::Reader in) {
  return get_each(in, [](capnp::Text::Reader text) { return get(text); });
}

void put(capnp::List<schema::Pair>::Builder out, const StringMap& pairs) {
  put_each(out, pairs, [](schema::Pair::Builder each, const auto& pair) {
    each.setKey(view(pair.first));
    each.setValue(view(pair.second));
  });
}

StringMap get(capnp::List<schema::Pair>::Reader in) {
  StringMap pairs;
  for (const auto pair : in) pairs.emplace_hint(pairs.end(), get(pair.getKey()), get(pair.getValue()));
  return pairs;
}

void put(capnp::List<std::uint32_t>::Builder out, const std::vector<GpuId>& gpus) {
  for (unsigned index = 0; index < out.size(); ++index) out.set(index, gpus[index].value);
}

std::vector<GpuId> get(capnp::List<std::uint32_t>::Reader in) {
  return get_each(in, [](std::uint32_t id) { return GpuId{id}; });
}

void put(schema::Resources::Builder out, const Resources& resources) {
  out.setMilliGpus(resources.gpus.value);
  out.setMilliCpus(resources.cpus.value);
  out.setMemory(resources.memory.value);
}

Resources get(schema::Resources::Reader in) {
  return {.gpus = {in.getMilliGpus()}, .cpus = {in.getMilliCpus()}, .memory = {in.getMemory()}};
}

void put(schema::Monitoring::Builder out, const Monitoring& monitoring) {
  out.setOutput(view(monitoring.output));
  out.setProgressPattern(view(monitoring.progress_pattern));
  out.setHangTimeout(monitoring.hang_timeout.count());
  if (!monitoring.page) return;
  auto page = out.initPage();
  page.setPort(view(monitoring.page->port));
  page.setPath(view(monitoring.page->path));
  page.setRequests(view(monitoring.page->requests));
  page.setErrors(view(monitoring.page->errors));
  page.setLatency(view(monitoring.page->latency));
}

static MetricsPage get(schema::MetricsPage::Reader in) {
  return {.port = get(in.getPort()),
          .path = get(in.getPath()),
          .requests = get(in.getRequests()),
          .errors = get(in.getErrors()),
          .latency = get(in.getLatency())};
}

Monitoring get(schema::Monitoring::Reader in) {
  return {.output = get(in.getOutput()),
          .progress_pattern = get(in.getProgressPattern()),
          .hang_timeout = if_set(Duration{in.getHangTimeout()}).value_or(default_hang_timeout),
          .page = in.hasPage() ? std::optional(get(in.getPage())) : std::nullopt};
}

void put(schema::Steps::Builder out, const Steps& steps) {
  out.setSource(static_cast<schema::StepSource>(steps.source));
  out.setFirst(steps.first);
  out.setLast(steps.last);
  out.setHasLoss(steps.loss.has_value());
  out.setLoss(steps.loss.value_or(0));
}

Steps get(schema::Steps::Reader in) {
  return {.source = from_wire<StepSource>(in.getSource()),
          .first = in.getFirst(),
          .last = in.getLast(),
          .loss = in.getHasLoss() ? std::optional(in.getLoss()) : std::nullopt};
}

void put(schema::Sample::Builder out, const Sample& sample) {
  out.setTakenAt(micros(sample.taken_at));
  put(out.initSteps(), sample.steps);
  out.setQuietFor(sample.quiet_for.count());
  out.setIdleFor(sample.idle_for.count());
  out.setHaltedFor(sample.halted_for.count());
  if (sample.saved_ago) out.setSavedAgo(sample.saved_ago->count());
  out.setExertion(static_cast<schema::Exertion>(sample.exertion));
  out.setWaitsIn(view(sample.waits_in));
  out.setLastLine(bytes(sample.last_line));
  out.setTimedOut(sample.timed_out);
  if (sample.storage) put(out.initStorage(), *sample.storage);
}

Sample get(schema::Sample::Reader in) {
  return {.taken_at = uptime_at(in.getTakenAt()),
          .steps = get(in.getSteps()),
          .quiet_for = Duration{in.getQuietFor()},
          .idle_for = Duration{in.getIdleFor()},
          .halted_for = Duration{in.getHaltedFor()},
          .saved_ago = in.getSavedAgo() < 0 ? std::nullopt : std::optional(Duration{in.getSavedAgo()}),
          .exertion = from_wire<Exertion>(in.getExertion()),
          .waits_in = get(in.getWaitsIn()),
          .last_line = get(in.getLastLine()),
          .timed_out = in.getTimedOut(),
          .storage = in.hasStorage() ? std::optional(get(in.getStorage())) : std::nullopt};
}

void put(schema::RunKey::Builder out, const RunKey& key) {
  out.setTask(key.task.value);
  out.setAttempt(key.attempt.value);
  out.setReplica(key.replica.value);
  out.setRun(key.run.value);
}

RunKey get(schema::RunKey::Reader in) {
  return {.task = {in.getTask()},
          .attempt = {in.getAttempt()},
          .replica = {in.getReplica()},
          .run = {in.getRun()}};
}

void put(schema::GpuUse::Builder out, const GpuUse& use) {
  put(out.initGpus(count(use.gpus)), use.gpus);
  out.setMilliShare(use.share.value);
}

GpuUse get(schema::GpuUse::Reader in) { return {.gpus = get(in.getGpus()), .share = {in.getMilliShare()}}; }

void put(schema::Started::Builder out, const Started& started) {
  out.setPid(started.pid.value);
  out.setTime(micros(started.time));
}

Started get(schema::Started::Reader in) { return {.pid = {in.getPid()}, .time = time_at(in.getTime())}; }

void put(schema::Exit::Builder out, const Exit& exit) {
  out.setKind(static_cast<schema::ExitKind>(exit.kind));
  out.setNumber(exit.number);
  out.setTime(micros(exit.time));
  out.setStopped(exit.stopped);
  out.setMessage(bytes(exit.message));
  out.setAfterThaw(exit.after_thaw);
  out.setOutOfMemory(exit.out_of_memory);
  out.setMemoryLimit(exit.memory_limit.value);
  out.setMemoryPeak(exit.memory_peak.value);
  if (exit.obstacle != Obstacle::None) out.setObstacle(view(std::string(name_of(exit.obstacle))));
}

Exit get(schema::Exit::Reader in) {
  return {.kind = from_wire<ExitKind>(in.getKind()),
          .number = in.getNumber(),
          .time = time_at(in.getTime()),
          .stopped = in.getStopped(),
          .message = get(in.getMessage()),
          .after_thaw = in.getAfterThaw(),
          .out_of_memory = in.getOutOfMemory(),
          .memory_limit = {in.getMemoryLimit()},
          .memory_peak = {in.getMemoryPeak()},
          .obstacle = in.hasObstacle() ? from_name<Obstacle>(get(in.getObstacle())).value_or(Obstacle::None)
                                       : Obstacle::None};
}

void put(schema::RunStatus::Builder out, const RunStatus& status) {
  if (status.started) put(out.initStarted(), *status.started);
  if (status.exit) put(out.initExit(), *status.exit);
  out.setFrozen(status.frozen);
  out.setHealthy(status.healthy);
  out.setFrozenFor(status.frozen_for.count());
}

RunStatus get(schema::RunStatus::Reader in) {
  RunStatus status{
      .frozen = in.getFrozen(), .frozen_for = Duration{in.getFrozenFor()}, .healthy = in.getHealthy()};
  if (in.hasStarted()) status.started = get(in.getStarted());
  if (in.hasExit()) status.exit = get(in.getExit());
  return status;
}

void put(schema::Capacity::Builder out, const Capacity& capacity) {
  put_each(out.initGpus(count(capacity.gpus)), capacity.gpus, [](schema::Gpu::Builder each, const Gpu& gpu) {
    each.setId(gpu.id.value);
    each.setSimulated(gpu.simulated);
  });
  out.setGpuModel(view(capacity.gpu_model));
  out.setMilliCpus(capacity.cpus.value);
  out.setMemory(capacity.memory.value);
  out.setDisk(capacity.disk.value);
}

Capacity get(schema::Capacity::Reader in) {
  const auto gpu = [](schema::Gpu::Reader each) {
    return Gpu{.id = {each.getId()}, .simulated = each.getSimulated()};
  };
  return {.gpus = get_each(in.getGpus(), gpu),
          .gpu_model = get(in.getGpuModel()),
          .cpus = {in.getMilliCpus()},
          .memory = {in.getMemory()},
          .disk = {in.getDisk()}};
}

void put(schema::Profile::Builder out, const Profile& profile) {
  out.setPool(view(profile.pool.value));
  out.setAddress(view(profile.address));
  out.setNetworkGroup(view(profile.network_group));
  put(out.initCapacity(), profile.capacity);
  out.setVersion(view(profile.version));
  if (profile.condition != Condition{}) put(out.initCondition(), profile.condition);
  out.setLeavesAt(micros(profile.leaves_at));
}

Profile get(schema::Profile::Reader in) {
  return {.pool = {get(in.getPool())},
          .address = get(in.getAddress()),
          .network_group = get(in.getNetworkGroup()),
          .capacity = get(in.getCapacity()),
          .version = get(in.getVersion()),
          .condition = get(in.getCondition()),
          .leaves_at = if_set(time_at(in.getLeavesAt()))};
}

}  // namespace mapping

TROUPE_CODEC(Exit, Exit)

}  // namespace troupe
