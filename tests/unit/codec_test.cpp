#include "runtime/codec/codec.hpp"

#include <capnp/schema.h>

#include "runtime/model/account.hpp"
#include "runtime/model/alert.hpp"
#include "runtime/model/audit.hpp"
#include "runtime/model/probe.hpp"
#include "runtime/model/series.hpp"
#include "schemas/admin.capnp.h"
#include "schemas/node.capnp.h"
#include "schemas/records.capnp.h"
#include "schemas/shim.capnp.h"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

std::string word() { return *rc::gen::nonEmpty<std::string>(); }
std::uint32_t number() { return static_cast<std::uint32_t>(pick(1, 60000)); }
bool flag() { return pick(0, 1) == 1; }
Time moment() { return Time{1ms * number()}; }

template <class E>
E choice() {
  return static_cast<E>(pick(0, static_cast<int>(names(E{}).size()) - 1));
}

template <class T>
std::optional<T> maybe(T value) {
  return flag() ? std::optional(std::move(value)) : std::nullopt;
}

Resources resources() { return {.gpus = {number()}, .cpus = {number()}, .memory = {number()}}; }
RunKey run_key() { return {.task = {number()}, .attempt = {number()}, .replica = {0}, .run = {number()}}; }
GpuUse gpu_use() { return {.gpus = {{number()}, {number()}}, .share = {number()}}; }
Port port() { return {static_cast<std::uint16_t>(number())}; }
ArrayPlace array_place() { return {.array = {number()}, .index = number() % 2}; }
Capacity capacity() {
  return {.gpus = {{.id = {number()}, .simulated = flag()}},
          .gpu_model = word(),
          .cpus = {number()},
          .memory = {number()},
          .disk = {number()}};
}

Condition condition() {
  return {.cards = {{.id = {number()},
                     .model = word(),
                     .memory = {number()},
                     .state = choice<CardState>(),
                     .fault = word()}},
          .disk = choice<DiskLevel>(),
          .unenforced = {word()},
          .obstacle = word()};
}

Mount mount() {
  return {.kind = choice<SourceKind>(),
          .name = word(),
          .version = word(),
          .subpath = word(),
          .path = word(),
          .access = maybe(choice<Access>()),
          .source = {.root = word(),
                     .fence = word(),
                     .folder = word(),
                     .create = flag(),
                     .quotas = {{.folder = word(), .limit = {number()}}}},
          .scratch = flag(),
          .only = {word()}};
}

Surroundings surroundings() {
  return {.image = word(),
          .upload = word(),
          .secrets = {word()},
          .mounts = {mount()},
          .ports = {{word(), port()}},
          .health_check = maybe(HealthCheck{.port = word(),
                                            .path = word(),
                                            .command = {.script = word(), .argv = {word()}},
                                            .timeout = 1s * number()}),
          .files = {{word(), word()}}};
}

Volume volume() {
  const auto rules = [] {
    return FolderRules{.users = {{word(), choice<Access>()}},
                       .projects = {{word(), choice<Access>()}},
                       .quota = maybe(Bytes{number()})};
  };
  return {rules(), word(), word(), {{rules(), word()}}};
}

Profile profile() {
  return {.pool = {word()},
          .address = word(),
          .network_group = word(),
          .capacity = capacity(),
          .version = word(),
          .condition = condition(),
          .leaves_at = maybe(moment())};
}
Duration span() { return 1ms * number(); }

Monitoring monitoring() {
  return {.output = word(),
          .progress_pattern = word(),
          .hang_timeout = span(),
          .page = maybe(MetricsPage{
              .port = word(), .path = word(), .requests = word(), .errors = word(), .latency = word()})};
}
Steps steps() {
  return {
      .source = choice<StepSource>(), .first = number(), .last = number(), .loss = maybe(0.5 * pick(0, 3))};
}

Sample sample() {
  return {.taken_at = Uptime{span()},
          .steps = steps(),
          .quiet_for = span(),
          .idle_for = span(),
          .halted_for = span(),
          .saved_ago = maybe<Duration>(1s * pick(0, 1)),
          .exertion = choice<Exertion>(),
          .waits_in = word(),
          .last_line = word(),
          .timed_out = flag(),
          .storage = maybe(StorageUse{.measured_at = Uptime{span()},
                                      .used = {number()},
                                      .disk_size = {number()},
                                      .disk_free = {number()},
                                      .over_quota = word()})};
}

Cause cause() {
  return {.reason = choice<Reason>(),
          .message = word(),
          .replica = maybe(ReplicaIndex{number() % 2}),
          .node = maybe(NodeName{word()}),
          .exit_code = maybe(pick(0, 1)),
          .stage = choice<HangStage>(),
          .rule = word(),
          .advice = word()};
}

RunStatus run_status() {
  return {.started = maybe(Started{.pid = {pick(1, 99)}, .time = moment()}),
          .exit = maybe(Exit{.kind = choice<ExitKind>(),
                             .number = pick(0, 255),
                             .time = moment(),
                             .stopped = flag(),
                             .message = word(),
                             .after_thaw = flag(),
                             .out_of_memory = flag(),
                             .memory_limit = {number()},
                             .memory_peak = {number()},
                             .obstacle = choice<Obstacle>()}),
          .frozen = flag(),
          .frozen_for = span(),
          .healthy = flag()};
}

Header header() {
  const auto stamp = [] {
    return Stamp{.epoch = {number()}, .incarnation = {number()}, .version = number()};
  };
  return {.stamp = stamp(), .seen = stamp(), .wants_answer = flag()};
}

Variation variation() {
  return {.image = word(), .args = {word(), ""}, .workdir = word(), .env = {{word(), word()}}};
}

SlurmJob slurm_job() {
  return {.tasks = number(),
          .cpus_per_task = number(),
          .gpus_per_task = number(),
          .output = word(),
          .error = word(),
          .input = word(),
          .append = flag(),
          .signal = static_cast<std::uint8_t>(pick(1, 64)),
          .signal_before = span(),
          .signal_shell = flag()};
}

TaskPlan plan() {
  const auto type = choice<WorkloadType>();
  return {.type = type,
          .roles = {{.name = word(),
                     .replicas = number(),
                     .resources = resources(),
                     .gpu_models = {word()},
                     .command = {.script = word(), .argv = {word(), ""}},
                     .from_spec = flag(),
                     .node = maybe(NodeName{word()}),
                     .storage = {number()},
                     .slots = number(),
                     .own = variation(),
                     .init = {{.name = word(),
                               .command = {.script = word(), .argv = {word()}},
                               .own = variation()}}}},
          .pool = {word()},
          .project = word(),
          .task_class = choice<TaskClass>(),
          .exclude = {{word()}},
          .workdir = word(),
          .env = {{word(), word()}},
          .inherited_env = {{word(), word()}},
          .grace = span(),
          .recovery = {.restarts = number(),
                       .resubmits = number(),
                       .enabled = true,
                       .fatal_codes = {42},
                       .fatal_patterns = {word()},
                       .spares_hangs = flag()},
          .specs = {{.name = word(), .resources = resources(), .gpu_models = {word()}}},
          .fallback_pools = {{word()}},
          .network = {.one_group = flag(), .within = word()},
          .inside = maybe(TaskId{number()}),
          .monitoring = monitoring(),
          .debug = flag(),
          .preferred_nodes = {{word()}},
          .surroundings = surroundings(),
          .debug_hold = span(),
          .array = word(),
          .footprint = {.nodes = {{word()}}, .spread = flag(), .exclusive = flag()},
          .decider = word(),
          .slurm = type == WorkloadType::Slurm ? slurm_job() : SlurmJob{}};
}

Quota quota() {
  return {.gpus = maybe(Gpus{number() % 2}), .cpus = maybe(Cpus{number()}), .memory = maybe(Bytes{number()})};
}

Pool pool() {
  const auto allowance = [] { return Allowance{quota(), maybe(choice<Priority>()), {choice<TaskClass>()}}; };
  return {.name = {word()},
          .paused = flag(),
          .access = choice<PoolAccess>(),
          .quota = quota(),
          .user_quota = quota(),
          .users = {{word(), allowance()}},
          .projects = {{word(), allowance()}},
          .max_priority = maybe(choice<Priority>()),
          .classes = {choice<TaskClass>()},
          .preemption = choice<Preemption>(),
          .default_time_limit = maybe(span()),
          .max_time_limit = maybe(span()),
          .types = {choice<WorkloadType>()},
          .max_replicas = maybe(number()),
          .spot_protection = span(),
          .specs = {{quota(), word(), {{word()}}}}};
}

NodePolicy policy() {
  return {.name = word(),
          .effect = choice<Effect>(),
          .mode = choice<PolicyMode>(),
          .nodes = {{word()}},
          .users = {{word()}},
          .projects = {{word()}},
          .types = {choice<WorkloadType>()},
          .expires = maybe(moment()),
          .owner = {word()},
          .personal = flag()};
}

template <class T>
bool survives(const T& value) {
  return decode<T>(encode(value)) == value;
}

template <class E, class Wire>
bool same_names() {
  Strings wire;
  for (const auto enumerant : capnp::Schema::from<Wire>().getEnumerants()) {
    wire.emplace_back(enumerant.getProto().getName().cStr());
  }
  return std::ranges::equal(wire, names(E{}), {}, lower, lower);
}

}  // namespace

TEST_CASE("every record survives the codec") {
  check_property([] {
    RC_ASSERT(survives(plan()));
    RC_ASSERT(survives(TaskState{.id = {number()},
                                 .owner = {word()},
                                 .origin = choice<Origin>(),
                                 .key = word(),
                                 .plan = {word()},
                                 .settings = {.name = word(),
                                              .priority = choice<Priority>(),
                                              .time_limit = maybe<Duration>(1s * number()),
                                              .labels = {{word(), word()}},
                                              .visibility = choice<Visibility>(),
                                              .shared = {{word()}}},
                                 .status = choice<Status>(),
                                 .substatus = choice<Substatus>(),
                                 .reached = number(),
                                 .cause = cause(),
                                 .attempt = {number()},
                                 .first_run = {number()},
                                 .event_count = number(),
                                 .created_at = moment(),
                                 .updated_at = moment(),
                                 .started_at = maybe(moment()),
                                 .finished_at = maybe(moment()),
                                 .actual_pool = {word()},
                                 .spec = word(),
                                 .parent = maybe(TaskId{number()}),
                                 .image = {word()},
                                 .cloned = flag(),
                                 .awaits_turn = flag(),
                                 .members = number(),
                                 .after = {{.task = {number()}, .on = choice<Outcome>(), .met = flag()}},
                                 .member = maybe(array_place()),
                                 .eligible_at = maybe(moment())}));
    RC_ASSERT(survives(
        Attempt{.number = {number()},
                .kind = choice<AttemptKind>(),
                .pool = {word()},
                .nodes = {{word()}},
                .port = maybe(port()),
                .placed_at = moment(),
                .released_at = maybe(moment()),
                .started_at = maybe(moment()),
                .ending_at = maybe(moment()),
                .finished_at = maybe(moment()),
                .cause = cause(),
                .forced = flag(),
                .excused = flag(),
                .frozen_for = span(),
                .spec = word(),
                .preempted_by = maybe(TaskId{number()}),
                .progress = {.steps = steps(), .moved_at = maybe(moment()), .saved_at = maybe(moment())},
                .faulty = {{word()}},
                .diagnosed = flag(),
                .earned = number(),
                .retry_at = maybe(moment()),
                .decided_at = maybe(moment())}));
    RC_ASSERT(survives(Replica{
        .index = {number()},
        .run = {number()},
        .slot = {.node = {word()}, .address = word(), .gpus = gpu_use().gpus, .resources = resources()},
        .prepared = flag(),
        .activity = word(),
        .process = run_status(),
        .unreachable = flag(),
        .unconfirmed = flag(),
        .sample = maybe(sample()),
        .ports = {port()},
        .milestones = number(),
        .restarts = number(),
        .quick_ends = number(),
        .not_before = maybe(moment())}));
    RC_ASSERT(survives(Event{.time = moment(),
                             .reason = word(),
                             .message = word(),
                             .replica = cause().replica,
                             .node = cause().node,
                             .attempt = maybe(AttemptNumber{number()})}));
    const Node node{.name = {word()},
                    .pool = {word()},
                    .address = word(),
                    .network_group = word(),
                    .status = choice<NodeStatus>(),
                    .capacity = capacity(),
                    .message = word(),
                    .profile = profile(),
                    .cordon = {.closed = flag(), .draining = flag(), .deadline = maybe(moment())},
                    .strays = {{.key = run_key(), .gpus = gpu_use(), .spared = flag()}},
                    .longest_lease = span(),
                    .had_cards = flag(),
                    .renumbered = flag(),
                    .lost = flag(),
                    .unsurveyed = flag(),
                    .quarantine = word()};
    ClusterConfig config{
        {.name = word(),
         .start_timeout = span(),
         .lease = span(),
         .on_lapse = choice<OnLapse>(),
         .node_timeout = span(),
         .certificate_lifetime = span(),
         .log_limit = {number()},
         .log_retention = maybe(span()),
         .admins = {{word()}},
         .projects = {{.name = word(), .members = {{word()}}, .admins = {{word()}}}},
         .node_policies = {policy()},
         .health_check = {.command = maybe(Command{.script = word(), .argv = {word()}}),
                          .interval = span(),
                          .timeout = span(),
                          .failed_tasks = number(),
                          .max_percent = number()},
         .failure_rules = {{.name = word(),
                            .action = choice<Handling>(),
                            .exit_codes = {3},
                            .signals = {word()},
                            .patterns = {word()},
                            .advice = word()}},
         .healthy_after = span(),
         .volumes = {volume()},
         .region = maybe(word()),
         .label_rules = {{.key = word(), .values = {word()}, .pattern = maybe(word()), .required = flag()}},
         .audit_retention = span(),
         .request_rate = number(),
         .queue_limit = number(),
         .metrics = {.interval = span(), .retention = span(), .size = {number()}},
         .webhook_hosts = {word()},
         .peers = {{.name = word(), .region = maybe(word()), .url = word()}}}};
    RC_ASSERT(survives(TeamRules{.projects = config.projects, .label_rules = config.label_rules}));
    config.pools = {pool()};
    RC_ASSERT(survives(NodeRules{.policies = {policy()},
                                 .reservations = {{.name = word(),
                                                   .nodes = {{word()}},
                                                   .from = moment(),
                                                   .until = moment(),
                                                   .project = maybe(word()),
                                                   .by = {word()}}}}));
    config.nodes = {node};
    config.described = {{.name = {word()},
                         .pool = maybe(PoolName{word()}),
                         .gpus = maybe(number() % 2),
                         .gpu_model = maybe(word()),
                         .cpus = maybe(Cpus{number()}),
                         .memory = maybe(Bytes{number()}),
                         .network_group = maybe(word())}};
    RC_ASSERT(survives(config));
    RC_ASSERT(survives(Token{.id = {word()},
                             .kind = choice<TokenKind>(),
                             .user = {word()},
                             .digest = word(),
                             .issuer = {word()},
                             .created_at = moment(),
                             .expires_at = moment(),
                             .revoked_at = maybe(moment())}));
    RC_ASSERT(survives(Member{.name = {word()},
                              .key = {word()},
                              .login_only = flag(),
                              .joined_at = moment(),
                              .removed_at = maybe(moment()),
                              .rejoined = flag(),
                              .departed = flag()}));
  });
}

TEST_CASE("the catalog and what nodes say of their surroundings survive the codec") {
  check_property([] {
    RC_ASSERT(survives(volume()));
    RC_ASSERT(survives(Asset{
        .kind = choice<SourceKind>(),
        .name = word(),
        .owner = {word()},
        .description = word(),
        .versions = {{.version = word(),
                      .volume = word(),
                      .folder = word(),
                      .by = {word()},
                      .created_at = moment(),
                      .lineage =
                          maybe(Lineage{.task = {number()},
                                        .image = word(),
                                        .image_digest = word(),
                                        .upload = word(),
                                        .command = word(),
                                        .inputs = {word()},
                                        .checksum = word(),
                                        .files = {{.path = word(), .size = {number()}, .sha256 = word()}}})}},
        .last_number = number()}));
    RC_ASSERT(survives(AuditEntry{.time = moment(),
                                  .serial = number(),
                                  .user = {word()},
                                  .origin = word(),
                                  .action = word(),
                                  .subject = word(),
                                  .tasks = {{number()}},
                                  .details = word(),
                                  .result = word(),
                                  .message = word()}));
    RC_ASSERT(survives(Secret{.owner = {word()},
                              .name = word(),
                              .sealed = word(),
                              .registry = word(),
                              .created_at = moment(),
                              .updated_at = moment()}));
    RC_ASSERT(
        survives(Supplies{.secrets = {{word(), word()}}, .registry_login = word(), .gang_key = word()}));
    RC_ASSERT(survives(Launch{
        .confinement = {.groups = {{.folder = word(), .settings = {word()}}},
                        .device_group = word(),
                        .denied_devices = {number()},
                        .memory_limit = {number()}},
        .container = maybe(Container{.runc = word(), .bundle = word(), .image = word(), .layer = word()}),
        .mounts = {mount()},
        .masked = {word()},
        .health_check = surroundings().health_check,
        .files = {{word(), word()}},
        .init = {{.script = word(), .mounts = {mount()}, .name = word()}}}));
    RC_ASSERT(
        survives<AgentMessage>(Report{.replicas = {{.ports = {port()},
                                                    .image = {word()},
                                                    .milestones = {{.reason = word(), .message = word()}},
                                                    .knows_surroundings = flag(),
                                                    .knows_imports = flag()}},
                                      .cards = {{.id = {number()},
                                                 .percent = maybe(number() % 2),
                                                 .memory = maybe(Bytes{number()}),
                                                 .ecc_errors = maybe<std::uint64_t>(0),
                                                 .last_xid = maybe<std::uint64_t>(number())}},
                                      .sent_at = Uptime{span()}}));
  });
}

TEST_CASE("every message survives the codec") {
  check_property([] {
    RC_ASSERT(survives<AgentMessage>(Renewal{.stamp = header().stamp,
                                             .asked_at = Uptime{span()},
                                             .heartbeat = span(),
                                             .wants_lease = flag(),
                                             .parting = flag(),
                                             .held_from = Uptime{span()},
                                             .held_for = span()}));
    const Grant grant{.header = header(),
                      .asked_at = Uptime{span()},
                      .length = span(),
                      .heartbeat = span(),
                      .parting = flag()};
    RC_ASSERT(std::get<Grant>(must(decode<NodeMessage>(encode<NodeMessage>(grant)))) == grant);
    RC_ASSERT(survives(ShimRequest{.command = choice<ShimCommand>(), .until = Uptime{span()}}));
    RC_ASSERT(survives<AgentMessage>(Report{.header = header(),
                                            .profile = profile(),
                                            .replicas = {{.key = run_key(),
                                                          .prepared = flag(),
                                                          .activity = word(),
                                                          .port = maybe(port()),
                                                          .process = run_status(),
                                                          .holds = gpu_use(),
                                                          .sample = maybe(sample())}}}));
    RC_ASSERT(survives(
        Launch{.key = run_key(),
               .script = word(),
               .argv = {word()},
               .env = {word()},
               .workdir = word(),
               .grace = span(),
               .gpus = gpu_use(),
               .account = maybe(Account{
                   .name = {word()}, .uid = number(), .gid = number(), .groups = {number()}, .home = word()}),
               .log_limit = {number()},
               .leased = flag()}));
    RC_ASSERT(survives(StartMarker{.boot_id = word(),
                                   .shim = {pick(1, 99)},
                                   .started = {.pid = {pick(1, 99)}, .time = moment()},
                                   .gpus = gpu_use(),
                                   .leased = flag()}));
    RC_ASSERT(survives(run_status()));

    const Assignment sent{
        .goal = choice<Goal>(),
        .port = maybe(port()),
        .gang = std::make_shared<const Gang>(Gang{.plan = plan(),
                                                  .peers = {{.address = word(), .gpus = number()}},
                                                  .owner = {word()},
                                                  .member = maybe(array_place()),
                                                  .name = word(),
                                                  .time_left = maybe(span())}),
        .replicas = {{.key = run_key(), .gpus = gpu_use(), .started = flag(), .page_at = word()}},
        .leased = flag()};
    const Desired desired{
        .header = header(),
        .assignments = {sent},
        .spared = {run_key()},
        .terms = {.on_lapse = choice<OnLapse>(), .log_limit = {number()}, .usage_interval = span()}};
    const auto back = std::get<Desired>(must(decode<NodeMessage>(encode<NodeMessage>(desired))));
    const Assignment& got = back.assignments.at(0);
    RC_ASSERT(std::tie(back.header, back.spared, back.terms, got.leased) ==
              std::tie(desired.header, desired.spared, desired.terms, sent.leased));
    RC_ASSERT(std::tie(got.goal, got.port, *got.gang, got.replicas) ==
              std::tie(sent.goal, sent.port, *sent.gang, sent.replicas));
  });
}

TEST_CASE("damaged bytes decode or are refused, and never break the reader") {
  check_property(
      [] {
        std::string bytes = encode(plan());
        RC_ASSERT(!decode<TaskPlan>(bytes.substr(0, bytes.size() - 8)));
        bytes[pick(0, static_cast<int>(bytes.size()) - 1)] = static_cast<char>(pick(0, 255));
        const auto result = decode<TaskPlan>(bytes);
        if (!result) RC_ASSERT(result.error().fault == Fault::Invalid);
      },
      1000);
}

TEST_CASE("a refusal does not repeat damaged bytes") {
  std::string bytes = encode(TaskPlan{.workdir = "/here"});
  bytes.at(bytes.find("/here") + 5) = '\x1b';
  const std::string message = decode<TaskPlan>(bytes).error().message;
  CHECK(message.find('\x1b') == std::string::npos);
}

TEST_CASE("a policy that expired at the epoch is not stored as one that never expires") {
  ClusterConfig config;
  config.node_policies.emplace_back().expires = Time{};
  CHECK(must(decode<ClusterConfig>(encode(config))).node_policies.at(0).expires == Time{});
}

TEST_CASE("usage, accounts and alerts survive the codec") {
  check_property([] {
    const Usage usage{.span = span(),
                      .figures = {{.metric = choice<Metric>(),
                                   .gpu = maybe(GpuId{0}),
                                   .average = number() / 7.0,
                                   .least = -1.5,
                                   .most = 1e30,
                                   .measured = 1s * pick(0, 2000)}}};
    RC_ASSERT(survives(AgentMessage{UsageReport{
        .sent_at = Uptime{span()}, .runs = {{.key = run_key(), .until = Uptime{span()}, .usage = usage}}}}));
    RC_ASSERT(survives(SeriesState{
        .tiers = {Tier{},
                  Tier{.segments = {{number(), {number()}}}, .folded = number(), .cursor = word()}}}));
    const Stint stint{.pool = {word()},
                      .idle = flag(),
                      .gpus = {number()},
                      .placed_at = moment(),
                      .started_at = maybe(moment()),
                      .ended_at = moment(),
                      .kept_until = moment(),
                      .interruption = choice<Reason>()};
    RC_ASSERT(survives(TaskAccount{.owner = {word()},
                                   .project = word(),
                                   .pool = {word()},
                                   .idle = flag(),
                                   .requested = resources(),
                                   .created_at = moment(),
                                   .stints = {stint}}));
    RC_ASSERT(survives(AlertRule{.id = {number()},
                                 .owner = {word()},
                                 .name = word(),
                                 .created_at = moment(),
                                 .trigger = choice<Trigger>(),
                                 .task = maybe(TaskId{3}),
                                 .project = word(),
                                 .pool = {word()},
                                 .everyone = flag(),
                                 .statuses = {choice<Status>()},
                                 .metric = choice<Metric>(),
                                 .breach = choice<Breach>(),
                                 .threshold = number() / 3.0,
                                 .duration = span(),
                                 .webhook = word(),
                                 .webhook_host = word(),
                                 .format = choice<WebhookFormat>()}));
    RC_ASSERT(survives(AlertWatches{
        {.rule = {number()}, .firing = flag(), .episodes = number(), .since = maybe(moment())}}));
    RC_ASSERT(survives(Notice{.id = {number()},
                              .time = moment(),
                              .owner = {word()},
                              .alert = word(),
                              .trigger = choice<Trigger>(),
                              .firing = flag(),
                              .task = maybe(TaskId{3}),
                              .node = maybe(NodeName{"n1"}),
                              .message = word(),
                              .delivery = choice<Delivery>(),
                              .problem = word()}));
    RC_ASSERT(
        survives(AlertState{.last_rule = {number()}, .last_notice = {number()}, .last_task = {number()}}));
  });
}

TEST_CASE("enums have the same numbers in the code and in the schemas") {
  CHECK(same_names<Status, schema::Status>());
  CHECK(same_names<Substatus, schema::Substatus>());
  CHECK(same_names<Reason, schema::Reason>());
  CHECK(same_names<Priority, schema::Priority>());
  CHECK(same_names<Visibility, schema::Visibility>());
  CHECK(same_names<Outcome, schema::Dependency::Outcome>());
  CHECK(same_names<Origin, schema::Origin>());
  CHECK(same_names<AttemptKind, schema::AttemptKind>());
  CHECK(same_names<NodeStatus, schema::NodeStatus>());
  CHECK(same_names<WorkloadType, schema::WorkloadType>());
  CHECK(same_names<TaskClass, schema::TaskClass>());
  CHECK(same_names<ExitKind, schema::ExitKind>());
  CHECK(same_names<Goal, schema::Goal>());
  CHECK(same_names<OnLapse, schema::OnLapse>());
  CHECK(same_names<TokenKind, schema::TokenKind>());
  CHECK(same_names<Fault, schema::Fault>());
  CHECK(same_names<Question::Kind, schema::Question::Kind>());
  CHECK(same_names<ShimCommand, schema::ShimCommand>());
}

}  // namespace troupe
