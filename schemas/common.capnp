@0xd1a7c0e5b3f24a61;
# Types that both the store and the node protocol use.
#
# Rules for every schema: never renumber or remove a field, and add enumerants only at the end. Times are
# microseconds since 1970 in UTC, and durations are microseconds. A time, duration, port or number that
# may be absent is 0 when it is, unless its comment says otherwise.

using Cxx = import "/capnp/c++.capnp";
using Surroundings = import "surroundings.capnp";
$Cxx.namespace("troupe::schema");

struct Pair {
  key @0 :Text;
  value @1 :Text;
}

struct Resources {
  milliGpus @0 :Int64;  # Below 1000, a share of one GPU; else a multiple of 1000.
  milliCpus @1 :Int64;
  memory @2 :Int64;     # Bytes; 0 sets none aside.
}

enum WorkloadType {
  command @0;
  pytorch @1;
  tensorflow @2;
  jax @3;
  mpi @4;
  ray @5;
  service @6;
  slurm @7;  # A Plan says `command` and has `slurm`, so that an older agent can read it and refuse it.
}

enum TaskClass {
  guaranteed @0;
  standard @1;
  spot @2;
  idle @3;
}

struct Variation {
  # What a role or an init step has in place of the task's own. An empty part changes nothing.

  image @0 :Text;
  args @1 :List(Text);  # For the image's entry point, or for a batch script.
  workdir @2 :Text;
  env @3 :List(Pair);
}

struct InitStep {
  # A container that runs to its end before a replica's command.

  name @0 :Text;
  script @1 :Text;
  argv @2 :List(Text);
  own @3 :Variation;
}

struct SlurmJob {
  tasks @0 :UInt32;
  cpusPerTask @1 :UInt32;
  gpusPerTask @2 :UInt32;
  output @3 :Text;  # These three are patterns of file names.
  error @4 :Text;
  input @5 :Text;
  append @6 :Bool;
  signal @7 :UInt8;
  signalBefore @8 :Int64;  # The time limit.
  signalShell @9 :Bool;    # It is for the script, and not for what `srun` runs.
}

struct ArrayPlace {
  array @0 :UInt64;
  index @1 :UInt32;
}

struct Role {
  name @0 :Text;
  replicas @1 :UInt32;
  resources @2 :Resources;   # Of each replica.
  gpuModels @3 :List(Text);  # Any model, if empty.
  script @4 :Text;           # For the shell; if empty, `argv` is run.
  argv @5 :List(Text);
  fromSpec @6 :Bool;  # Its size and models are those of whichever candidate spec is placed.
  node @7 :Text;      # A probe's roles each run on one given node, ready or not.
  storage @8 :Int64;  # Its quota of ephemeral storage.
  slots @9 :UInt32;   # Processes that a launcher starts in each replica; 0 is one for each GPU.
  own @10 :Variation;
  init @11 :List(InitStep);
}

struct Spec {
  name @0 :Text;
  resources @1 :Resources;
  gpuModels @2 :List(Text);
}

struct Monitoring {
  output @0 :Text;  # The folder of a task's checkpoints.
  progressPattern @1 :Text;
  hangTimeout @2 :Int64;  # 0 for the default.
  page @3 :MetricsPage;
}

struct MetricsPage {
  # A replica's own page for Prometheus. An empty name of a metric stands for the usual ones.

  port @0 :Text;  # Its name.
  path @1 :Text;
  requests @2 :Text;
  errors @3 :Text;
  latency @4 :Text;
}

struct Plan {
  # What a task runs, with every default filled in. It never changes.

  type @0 :WorkloadType;
  roles @1 :List(Role);  # Replicas are numbered through the roles in this order.
  pool @2 :Text;
  project @3 :Text;
  taskClass @4 :TaskClass;
  exclude @5 :List(Text);  # Names of nodes.
  workdir @6 :Text;
  env @7 :List(Pair);
  inheritedEnv @8 :List(Pair);  # The submitter's environment. It appears in no reply and no log.
  grace @9 :Int64;              # From SIGTERM to SIGKILL.
  restarts @10 :UInt32;         # How often a failed gang is started again in place,
  resubmits @11 :UInt32;        # and how often it is placed anew.
  specs @12 :List(Spec);        # Candidates, in order of preference.
  fallbackPools @13 :List(Text);
  oneNetworkGroup @14 :Bool;
  networkGroup @15 :Text;       # That all replicas must be in or under.
  faultTolerant @16 :Bool;      # Implied by any restarts or resubmits.
  inside @17 :UInt64;           # A probe that runs in the room which this task holds.
  monitoring @18 :Monitoring;
  fatalCodes @19 :List(UInt8);  # Exit codes that are not retried,
  fatalPatterns @20 :List(Text);  # and log lines.
  debug @21 :Bool;              # It holds another task's resources, with a command that only sleeps.
  preferredNodes @22 :List(Text);
  surroundings @23 :Surroundings.Surroundings;
  debugHold @24 :Int64;  # How long a Ray cluster outlasts its job.
  array @25 :Text;       # Its range, which its members share.
  nodes @26 :List(Text);  # The only ones that it may use.
  spread @27 :Bool;       # No two replicas share a node.
  exclusive @28 :Bool;    # Each has a whole node: `specs` are the sizes of its pool's.
  decider @29 :Text;      # The role whose end is the task's.
  slurm @30 :SlurmJob;
  sparesHangs @31 :Bool;  # A hang is only reported.
}

struct RunKey {
  # One run of one replica. A node starts it at most once.

  task @0 :UInt64;
  attempt @1 :UInt32;
  replica @2 :UInt32;
  run @3 :UInt32;
}

struct GpuUse {
  gpus @0 :List(UInt32);
  milliShare @1 :Int64;  # Of each.
}

struct Started {
  pid @0 :Int32;
  time @1 :Int64;  # By the node's clock.
}

enum ExitKind {
  exited @0;
  signaled @1;
  startFailed @2;   # The system refused to run the program.
  neverStarted @3;  # It was stopped first.
  lost @4;          # It started, and left no exit record.
}

struct Exit {
  # Exists only once every process of the run is gone.

  kind @0 :ExitKind;
  number @1 :Int32;  # The exit status or the signal.
  time @2 :Int64;    # When the program itself ended, by the node's clock.
  stopped @3 :Bool;  # It had been told to stop.
  message @4 :Data;  # The system's reason, or the last bytes of the log.
  afterThaw @5 :Bool;  # It ended within a minute of a thaw.
  outOfMemory @6 :Bool;  # The kernel killed one of its processes for memory. With no peak, that is inferred.
  memoryLimit @7 :Int64;
  memoryPeak @8 :Int64;
  obstacle @9 :Text;  # What kept it from its work, such as ImageNotFound. An unknown one counts as none.
}

struct RunStatus {
  started @0 :Started;  # Null until the program runs.
  exit @1 :Exit;        # Null until the run is over.
  frozen @2 :Bool;      # Its lease has lapsed.
  frozenFor @3 :Int64;  # In all, until its last thaw.
  healthy @4 :Bool;     # Its health check passes.
}

enum StepSource {
  none @0;
  epoch @1;
  bar @2;
  step @3;
  pattern @4;
}

struct Steps {
  source @0 :StepSource;  # With none, the two numbers mean nothing.
  first @1 :UInt64;
  last @2 :UInt64;
  hasLoss @3 :Bool;
  loss @4 :Float64;
}

enum Exertion {
  idle @0;
  busy @1;
  blocked @2;  # Inside the kernel, as on a file system.
  halted @3;   # By a signal.
}

struct Sample {
  # Whether a run gets on with its work. It holds ages, so that no two machines' clocks are compared.

  takenAt @0 :Int64;  # On the agent's CLOCK_BOOTTIME.
  steps @1 :Steps;
  quietFor @2 :Int64;  # Since its last step, new output or real I/O.
  idleFor @3 :Int64;   # Since it last used a CPU or a GPU in earnest.
  haltedFor @4 :Int64;
  savedAgo @5 :Int64 = -1;  # Since the last write under `output` during this run; -1 for none.
  exertion @6 :Exertion;
  waitsIn @7 :Text;  # The kernel function that its main process sleeps in.
  lastLine @8 :Data;
  timedOut @9 :Bool;  # Since its last step, it has reported a timeout of a collective.
  storage @10 :Surroundings.StorageUse;
}

struct Gpu {
  id @0 :UInt32;       # As in CUDA_VISIBLE_DEVICES.
  simulated @1 :Bool;  # Only counted: the machine has no such card.
}

struct Capacity {
  gpus @0 :List(Gpu);
  gpuModel @1 :Text;
  milliCpus @2 :Int64;
  memory @3 :Int64;
  disk @4 :Int64;  # The size of the file system that holds the scratch folders.
}

struct Profile {
  # What an agent says of its machine. The cluster file may override it.
  pool @0 :Text;  # Empty for the default.
  address @1 :Text;
  networkGroup @2 :Text;
  capacity @3 :Capacity;
  version @4 :Text;
  condition @5 :Surroundings.Condition;
  leavesAt @6 :Int64;  # The machine is only lent: what runs there then is evicted, and it is removed.
}

enum OnLapse {
  freeze @0;
  continue @1;
}
