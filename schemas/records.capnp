@0xe48b19d2a7c35f90;
# The values in the store. persistence/records/keys.hpp says under which key each one lives.

using Cxx = import "/capnp/c++.capnp";
using Common = import "common.capnp";
using Catalog = import "catalog.capnp";
$Cxx.namespace("troupe::schema");

enum Status {
  pending @0;
  queued @1;
  partiallyPending @2;
  running @3;
  succeeded @4;
  failed @5;
  error @6;
  stopping @7;
  stopped @8;
}

enum Substatus {
  none @0;
  held @1;
  ending @2;
  nodeUnreachable @3;
  restarting @4;
  resubmitting @5;
  preempting @6;
  stalled @7;
  diagnosing @8;
  debugHolding @9;
  blocked @10;
}

enum Reason {
  none @0;
  insufficientResources @1;
  fragmentation @2;
  reserved @3;
  exitCode @4;
  startFailed @5;
  startTimeout @6;
  timeLimit @7;
  replicaLost @8;
  peerFailed @9;
  stopRequested @10;
  nodeUnreachable @11;
  nodeLost @12;
  evicted @13;
  held @14;
  restored @15;
  thawed @16;
  preempted @17;
  userQuota @18;
  projectQuota @19;
  poolQuota @20;
  nodePolicy @21;
  networkGroup @22;
  poolPaused @23;
  preempting @24;
  hang @25;
  outOfMemory @26;
  imagePull @27;
  mount @28;
  containerRuntime @29;
  healthCheck @30;
  gpuFault @31;
  dependency @32;
  arrayLimit @33;
  dependencyFailed @34;
}

enum Priority {
  low @0;
  medium @1;
  high @2;
}

enum Visibility {
  private @0;
  project @1;
}

enum Origin {
  user @0;
  probe @1;
  array @2;
}

enum AttemptKind {
  initial @0;
  restart @1;
  resubmit @2;
  requeue @3;
}

enum NodeStatus {
  ready @0;
  cordoned @1;
  draining @2;
  quarantined @3;
  unreachable @4;
}

enum HangStage {
  none @0;
  initialisation @1;
  data @2;
  communication @3;
  program @4;
}

struct Cause {
  # Why a task waits, or why it or an attempt ended.

  reason @0 :Reason;
  message @1 :Text;
  replica @2 :Int32 = -1;   # Who is blamed; -1 for nobody.
  node @3 :Text;
  exitCode @4 :Int32 = -1;  # -1 for none.
  stage @5 :HangStage;
  rule @6 :Text;  # The failure rule that matched, and its advice.
  advice @7 :Text;
}

struct Dependency {
  enum Outcome {
    success @0;
    failure @1;
    any @2;
    start @3;
    each @4;
  }

  task @0 :UInt64;
  outcome @1 :Outcome;
  met @2 :Bool;
}

struct TaskState {
  id @0 :UInt64;
  owner @1 :Text;
  origin @2 :Origin;
  key @3 :Text;   # The idempotency key that it was submitted with.
  plan @4 :Data;  # SHA-256 of its encoded Plan, which is stored once for all tasks that have it.
  name @5 :Text;
  priority @6 :Priority;
  timeLimit @7 :Int64;
  labels @8 :List(Common.Pair);
  visibility @9 :Visibility;
  status @10 :Status;
  substatus @11 :Substatus;
  reached @12 :UInt32;  # Bit N is set if it ever had the Status numbered N.
  cause @13 :Cause;
  attempt @14 :UInt32;  # The latest.
  eventCount @15 :UInt32;
  createdAt @16 :Int64;
  updatedAt @17 :Int64;
  startedAt @18 :Int64;
  finishedAt @19 :Int64;
  firstRun @20 :UInt32 = 1;  # The run number that its next attempts begin with. A restore raises it.
  actualPool @21 :Text;      # Of the latest attempt, as is the spec; empty for its own.
  spec @22 :Text;
  parent @23 :UInt64;  # The task that it is a resubmission of.
  image @24 :Text;     # The digest that its tag stood for when it was first placed.
  cloned @25 :Bool;    # Then it is a clone of `parent`.
  shared @26 :List(Text);  # The users who may see it.
  after @27 :List(Dependency);
  members @28 :UInt32;  # Of an array. Their ids follow its own.
  member @29 :Common.ArrayPlace;
  awaitsTurn @30 :Bool;   # Its array has not let it queue yet.
  eligibleAt @31 :Int64;  # When the last of those ceased to hold it back.
}

struct Attempt {
  # It holds its replicas' room from `placedAt` until `finishedAt`.

  number @0 :UInt32;
  kind @1 :AttemptKind;
  pool @2 :Text;
  nodes @3 :List(Text);
  port @4 :UInt16;  # Of the rendezvous, on the first node.
  placedAt @5 :Int64;
  releasedAt @6 :Int64;  # All replicas were prepared, so their commands may start.
  startedAt @7 :Int64;   # All have started.
  endingAt @8 :Int64;    # Those that remain are to stop.
  finishedAt @9 :Int64;  # All are gone.
  cause @10 :Cause;
  forced @11 :Bool;   # Its stop does not wait for a silent node.
  excused @12 :Bool;  # The next attempt costs no budget.
  frozenFor @13 :Int64;
  spec @14 :Text;  # The candidate that was placed.
  preemptedBy @15 :UInt64;
  steps @16 :Common.Steps;  # These three are stored now and then, and when it ends.
  movedAt @17 :Int64;       # Its last progress.
  savedAt @18 :Int64;       # Its last write under `output`.
  faulty @19 :List(Text);   # The nodes that its failure was laid on.
  diagnosed @20 :Bool;      # Its nodes are being probed, or were.
  earned @21 :UInt32;       # Retries of each kind, by its length.
  retryAt @22 :Int64;       # The next attempt does not start before.
  decidedAt @23 :Int64;     # The replica that decides for the gang has ended.
}

struct Replica {
  index @0 :UInt32;
  run @1 :UInt32;
  node @2 :Text;
  address @3 :Text;
  gpus @4 :List(UInt32);
  resources @5 :Common.Resources;
  prepared @6 :Bool;
  activity @7 :Text;  # What it is preparing.
  process @8 :Common.RunStatus;
  unreachable @9 :Bool;   # Its node is silent, or was when the replica was given up.
  unconfirmed @10 :Bool;  # It came from a backup, and its node has not shown it since.
  sample @11 :Common.Sample;  # Its last, once it has ended.
  ports @12 :List(UInt16);
  milestones @13 :UInt32;  # How many are on record as events.
  restarts @14 :UInt32;    # Of a service's replica: its runs before this one,
  quickEnds @15 :UInt32;   # how many of them in a row were short,
  notBefore @16 :Int64;    # and until when it waits for that.
}

struct Event {
  time @0 :Int64;
  reason @1 :Text;
  message @2 :Text;
  replica @3 :Int32 = -1;  # -1 for the task as a whole.
  node @4 :Text;
  attempt @5 :UInt32;
}

struct Stray {
  # A run that may still have processes, though no task has it on record as live.
  key @0 :Common.RunKey;
  gpus @1 :Common.GpuUse;
  spared @2 :Bool;  # The store never knew of it, so it is left to run.
}

struct Node {
  name @0 :Text;
  pool @1 :Text;
  address @2 :Text;
  networkGroup @3 :Text;
  status @4 :NodeStatus;
  capacity @5 :Common.Capacity;
  message @6 :Text;  # Why it is not ready.
  profile @7 :Common.Profile;
  closed @8 :Bool;  # To new work, by an administrator.
  draining @9 :Bool;
  drainDeadline @10 :Int64;
  strays @11 :List(Stray);
  longestLease @12 :Int64;  # Synced before it is granted. A starting controller waits it out.
  hadCards @13 :Bool;       # Its agent has reported a real GPU.
  lost @14 :Bool;
  unsurveyed @15 :Bool;  # Its next report may show runs that the store never knew.
  renumbered @16 :Bool;  # Its cards changed under running work.
  quarantine @17 :Text;  # The evidence against it; empty unless it is quarantined for that.
}

struct NodeDescription {
  # What a cluster file says of an agent that may join.
  name @0 :Text;
  pool @1 :Text;
  gpus @2 :Int32 = -1;  # -1 if it does not say.
  gpuModel @3 :Text;
  milliCpus @4 :Int64;
  memory @5 :Int64;
  networkGroup @6 :Text;
}

struct Quota {
  # -1 is no limit.
  milliGpus @0 :Int64 = -1;
  milliCpus @1 :Int64 = -1;
  memory @2 :Int64 = -1;
}

struct Allowance {
  # What a pool allows one user or project.
  name @0 :Text;
  quota @1 :Quota;
  maxPriority @2 :Int8 = -1;  # A Priority's number; -1 if it does not say.
  classes @3 :List(Common.TaskClass);
}

struct PoolSpec {
  name @0 :Text;
  size @1 :Quota;  # -1 if it does not say.
  gpuModels @2 :List(Text);
}

enum Preemption {
  spot @0;
  priority @1;
  none @2;
}

struct Pool {
  name @0 :Text;
  paused @1 :Bool;
  listedOnly @2 :Bool;  # Only its `users` and `projects` may submit.
  quota @3 :Quota;
  userQuota @4 :Quota;
  users @5 :List(Allowance);
  projects @6 :List(Allowance);
  maxPriority @7 :Int8 = -1;
  classes @8 :List(Common.TaskClass);  # All, if empty.
  preemption @9 :Preemption;
  defaultTimeLimit @10 :Int64;
  maxTimeLimit @11 :Int64;
  types @12 :List(Common.WorkloadType);  # All, if empty.
  maxReplicas @13 :UInt32;
  spotProtection @14 :Int64;
  specs @15 :List(PoolSpec);
}

struct Project {
  name @0 :Text;
  members @1 :List(Text);
  admins @2 :List(Text);
}

struct LabelRule {
  key @0 :Text;  # `*` stands for all others.
  values @1 :List(Text);
  pattern @2 :Text;
  required @3 :Bool;
}

struct TeamRules {
  # What commands have added to the cluster file's.

  projects @0 :List(Project);
  labelRules @1 :List(LabelRule);
}

struct NodePolicy {
  name @0 :Text;
  allow @1 :Bool;      # Else it denies.
  preferred @2 :Bool;  # Else it is required.
  nodes @3 :List(Text);
  users @4 :List(Text);  # With neither users nor projects, it is for everyone.
  projects @5 :List(Text);
  types @6 :List(Common.WorkloadType);
  expires @7 :Int64;
  owner @8 :Text;     # Who added it; empty if the cluster file did.
  personal @9 :Bool;  # A user's own: it cannot widen what administrators allow.
}

struct NodeReservation {
  name @0 :Text;
  nodes @1 :List(Text);
  from @2 :Int64;
  until @3 :Int64;
  project @4 :Text;  # Empty for maintenance.
  by @5 :Text;
}

struct NodeRules {
  # Those that were added by commands. They outlive any cluster file.
  policies @0 :List(NodePolicy);
  reservations @1 :List(NodeReservation);
}

struct HealthSettings {
  script @0 :Text;  # The check; with neither this nor `argv` there is none.
  argv @1 :List(Text);
  interval @2 :Int64 = 300000000;
  timeout @3 :Int64 = 60000000;
  failedTasks @4 :UInt32 = 3;
  maxPercent @5 :UInt32 = 25;
}

enum Handling {
  restart @0;
  resubmit @1;
  fail @2;
  peer @3;
}

struct FailureRule {
  name @0 :Text;
  action @1 :Handling;
  exitCodes @2 :List(UInt8);
  signals @3 :List(Text);
  patterns @4 :List(Text);
  advice @5 :Text;
}

struct ClusterConfig {
  name @0 :Text;
  startTimeout @1 :Int64;
  pools @2 :List(Pool);
  nodes @3 :List(Node);  # Those that local mode creates.
  described @4 :List(NodeDescription);
  lease @5 :Int64 = 60000000;
  onLapse @6 :Common.OnLapse;
  nodeTimeout @7 :Int64 = 600000000;
  certificateLifetime @8 :Int64 = 7776000000000;
  logLimit @9 :Int64 = 4294967296;
  logRetention @10 :Int64;
  admins @11 :List(Text);
  projects @12 :List(Project);
  nodePolicies @13 :List(NodePolicy);
  healthCheck @14 :HealthSettings;
  failureRules @15 :List(FailureRule);
  healthyAfter @16 :Int64 = 3600000000;
  volumes @17 :List(Catalog.Volume);
  region @18 :Text;
  labelRules @19 :List(LabelRule);
  auditRetention @20 :Int64 = 7776000000000;
  requestRate @21 :UInt32 = 500;  # Of each user, as is the next.
  queueLimit @22 :UInt32 = 200000;
  metricsInterval @23 :Int64 = 10000000;
  metricsRetention @24 :Int64 = 7776000000000;
  metricsSize @25 :Int64 = 17179869184;
  webhookHosts @26 :List(Text);
  peers @27 :List(PeerCluster);

  struct PeerCluster {
    name @0 :Text;
    region @1 :Text;
    url @2 :Text;
  }
}

enum TokenKind {
  user @0;
  join @1;
  joinWorker @2;  # It admits no login machine.
}

struct Token {
  # Nothing in this record lets anyone in.
  id @0 :Text;
  kind @1 :TokenKind;
  user @2 :Text;
  digest @3 :Text;  # SHA-256 of a user's token. A join token is proved by its key.
  issuer @4 :Text;
  createdAt @5 :Int64;
  expiresAt @6 :Int64;
  revokedAt @7 :Int64;
}

struct Member {
  # A machine that has joined. The record outlives its removal, so that its agent can be told.
  name @0 :Text;
  key @1 :Text;  # The digest of its public key, which its certificates name.
  loginOnly @2 :Bool;
  joinedAt @3 :Int64;
  removedAt @4 :Int64;
  rejoined @5 :Bool;  # The name was removed before.
  departed @6 :Bool;  # It left by itself, so its join token may be used again.
}
