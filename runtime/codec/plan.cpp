#include "runtime/codec/mapping.hpp"

namespace troupe {
namespace mapping {

static void put(schema::Variation::Builder out, const Variation& own) {
  out.setImage(view(own.image));
  put(out.initArgs(count(own.args)), own.args);
  out.setWorkdir(view(own.workdir));
  put(out.initEnv(count(own.env)), own.env);
}

static Variation get(schema::Variation::Reader in) {
  return {.image = get(in.getImage()),
          .args = get(in.getArgs()),
          .workdir = get(in.getWorkdir()),
          .env = get(in.getEnv())};
}

static void put_step(schema::InitStep::Builder out, const InitStep& step) {
  out.setName(view(step.name));
  out.setScript(view(step.command.script));
  put(out.initArgv(count(step.command.argv)), step.command.argv);
  put(out.initOwn(), step.own);
}

static InitStep get_step(schema::InitStep::Reader in) {
  return {.name = get(in.getName()),
          .command = {.script = get(in.getScript()), .argv = get(in.getArgv())},
          .own = get(in.getOwn())};
}

static void put(schema::SlurmJob::Builder out, const SlurmJob& job) {
  out.setTasks(job.tasks);
  out.setCpusPerTask(job.cpus_per_task);
  out.setGpusPerTask(job.gpus_per_task);
  out.setOutput(view(job.output));
  out.setError(view(job.error));
  out.setInput(view(job.input));
  out.setAppend(job.append);
  out.setSignal(job.signal);
  out.setSignalBefore(job.signal_before.count());
  out.setSignalShell(job.signal_shell);
}

static SlurmJob get(schema::SlurmJob::Reader in) {
  return {.tasks = in.getTasks(),
          .cpus_per_task = in.getCpusPerTask(),
          .gpus_per_task = in.getGpusPerTask(),
          .output = get(in.getOutput()),
          .error = get(in.getError()),
          .input = get(in.getInput()),
          .append = in.getAppend(),
          .signal = in.getSignal(),
          .signal_before = Duration{in.getSignalBefore()},
          .signal_shell = in.getSignalShell()};
}

void put(schema::ArrayPlace::Builder out, const ArrayPlace& place) {
  out.setArray(place.array.value);
  out.setIndex(place.index);
}

ArrayPlace get(schema::ArrayPlace::Reader in) { return {.array = {in.getArray()}, .index = in.getIndex()}; }

void put(schema::Plan::Builder out, const TaskPlan& plan) {
  if (plan.type == WorkloadType::Slurm) {
    put(out.initSlurm(), plan.slurm);
  } else {
    out.setType(static_cast<schema::WorkloadType>(plan.type));
  }
  put_each(out.initRoles(count(plan.roles)), plan.roles, [](schema::Role::Builder each, const Role& role) {
    each.setName(view(role.name));
    each.setReplicas(role.replicas);
    put(each.initResources(), role.resources);
    put(each.initGpuModels(count(role.gpu_models)), role.gpu_models);
    each.setScript(view(role.command.script));
    put(each.initArgv(count(role.command.argv)), role.command.argv);
    each.setFromSpec(role.from_spec);
    each.setStorage(role.storage.value);
    if (role.node) each.setNode(view(role.node->value));
    each.setSlots(role.slots);
    if (role.own != Variation{}) put(each.initOwn(), role.own);
    if (!role.init.empty()) put_each(each.initInit(count(role.init)), role.init, put_step);
  });
  out.setPool(view(plan.pool.value));
  out.setProject(view(plan.project));
  out.setTaskClass(static_cast<schema::TaskClass>(plan.task_class));
  put(out.initExclude(count(plan.exclude)), plan.exclude);
  out.setWorkdir(view(plan.workdir));
  put(out.initEnv(count(plan.env)), plan.env);
  put(out.initInheritedEnv(count(plan.inherited_env)), plan.inherited_env);
  out.setGrace(plan.grace.count());
  out.setRestarts(plan.recovery.restarts);
  out.setResubmits(plan.recovery.resubmits);
  out.setFaultTolerant(plan.recovery.enabled);
  put(out.initFatalCodes(count(plan.recovery.fatal_codes)), plan.recovery.fatal_codes);
  put(out.initFatalPatterns(count(plan.recovery.fatal_patterns)), plan.recovery.fatal_patterns);
  out.setDebug(plan.debug);
  out.setDebugHold(plan.debug_hold.count());
  if (plan.surroundings != Surroundings{}) put(out.initSurroundings(), plan.surroundings);
  put(out.initPreferredNodes(count(plan.preferred_nodes)), plan.preferred_nodes);
  put_each(out.initSpecs(count(plan.specs)), plan.specs, [](schema::Spec::Builder each, const Spec& spec) {
    each.setName(view(spec.name));
    put(each.initResources(), spec.resources);
    put(each.initGpuModels(count(spec.gpu_models)), spec.gpu_models);
  });
  put(out.initFallbackPools(count(plan.fallback_pools)), plan.fallback_pools);
  out.setOneNetworkGroup(plan.network.one_group);
  out.setNetworkGroup(view(plan.network.within));
  out.setInside(plan.inside.value_or(TaskId{}).value);
  if (plan.monitoring != Monitoring{}) put(out.initMonitoring(), plan.monitoring);
  if (!plan.array.empty()) out.setArray(view(plan.array));
  if (!plan.footprint.nodes.empty()) put(out.initNodes(count(plan.footprint.nodes)), plan.footprint.nodes);
  out.setSpread(plan.footprint.spread);
  out.setExclusive(plan.footprint.exclusive);
  if (!plan.decider.empty()) out.setDecider(view(plan.decider));
  out.setSparesHangs(plan.recovery.spares_hangs);
}

TaskPlan get(schema::Plan::Reader in) {
  const auto role = [](schema::Role::Reader each) {
    return Role{.name = get(each.getName()),
                .replicas = each.getReplicas(),
                .resources = get(each.getResources()),
                .gpu_models = get(each.getGpuModels()),
                .command = {.script = get(each.getScript()), .argv = get(each.getArgv())},
                .from_spec = each.getFromSpec(),
                .node = if_set(NodeName{get(each.getNode())}),
                .storage = {each.getStorage()},
                .slots = each.getSlots(),
                .own = get(each.getOwn()),
                .init = get_each(each.getInit(), get_step)};
  };
  const auto spec = [](schema::Spec::Reader each) {
    return Spec{.name = get(each.getName()),
                .resources = get(each.getResources()),
                .gpu_models = get(each.getGpuModels())};
  };
  return {.type = in.hasSlurm() ? WorkloadType::Slurm : from_wire<WorkloadType>(in.getType()),
          .roles = get_each(in.getRoles(), role),
          .pool = {get(in.getPool())},
          .project = get(in.getProject()),
          .task_class = from_wire<TaskClass>(in.getTaskClass()),
          .exclude = get_names<NodeName>(in.getExclude()),
          .workdir = get(in.getWorkdir()),
          .env = get(in.getEnv()),
          .inherited_env = get(in.getInheritedEnv()),
          .grace = Duration{in.getGrace()},
          .recovery = {.restarts = in.getRestarts(),
                       .resubmits = in.getResubmits(),
                       .enabled = in.getFaultTolerant() || in.getRestarts() != 0 || in.getResubmits() != 0,
                       .fatal_codes = get(in.getFatalCodes()),
                       .fatal_patterns = get(in.getFatalPatterns()),
                       .spares_hangs = in.getSparesHangs()},
          .specs = get_each(in.getSpecs(), spec),
          .fallback_pools = get_names<PoolName>(in.getFallbackPools()),
          .network = {.one_group = in.getOneNetworkGroup(), .within = get(in.getNetworkGroup())},
          .inside = if_set(TaskId{in.getInside()}),
          .monitoring = get(in.getMonitoring()),
          .debug = in.getDebug(),
          .preferred_nodes = get_names<NodeName>(in.getPreferredNodes()),
          .surroundings = get(in.getSurroundings()),
          .debug_hold = Duration{in.getDebugHold()},
          .array = get(in.getArray()),
          .footprint = {.nodes = get_names<NodeName>(in.getNodes()),
                        .spread = in.getSpread(),
                        .exclusive = in.getExclusive()},
          .decider = get(in.getDecider()),
          .slurm = get(in.getSlurm())};
}

}  // namespace mapping

TROUPE_CODEC(TaskPlan, Plan)

}  // namespace troupe
