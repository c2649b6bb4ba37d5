@0xb7f3a90c64d1e825;
# What a Node, on the controller, and its Agent say to each other.
#
# Each side sends its whole state, never a command: the controller which replicas the node should have,
# and the agent which it has. A message may therefore be lost, repeated or overtaken. A side sends when
# its state changes, when the other asks for an answer, and again while its state is not acknowledged.

using Cxx = import "/capnp/c++.capnp";
using Common = import "common.capnp";
using Series = import "series.capnp";
using Surroundings = import "surroundings.capnp";
$Cxx.namespace("troupe::schema");

struct Stamp {
  # Orders one side's states, field by field. A receiver drops any that is older than one it has.

  epoch @0 :UInt64;        # Counts the starts of the sender's process.
  incarnation @1 :UInt64;  # Orders the starts of its actor.
  version @2 :UInt64;      # Counts the changes of its state.
}

struct Header {
  stamp @0 :Stamp;
  seen @1 :Stamp;  # The newest state that the sender has from the receiver.
  wantsAnswer @2 :Bool;
}

enum Goal {
  prepare @0;
  run @1;  # Every replica of the gang is prepared.
  stop @2;
}

struct Peer {
  address @0 :Text;
  gpus @1 :UInt32;
  ports @2 :List(UInt16);  # Its own, once it is prepared: the workload type's, and then the named ones.
}

struct PeerTable {
  # The same as a list of Peer, in a tenth of the space: every node of a gang gets all of it.

  addresses @0 :Data;     # For each: a byte for how much of the one before it keeps, the rest, and a NUL.
  gpus @1 :List(UInt32);  # The last stands for all that follow it.
  ports @2 :List(List(UInt16));  # Empty if no replica has any.
}

struct Gang {
  plan @0 :Common.Plan;
  peers @1 :List(Peer);     # By replica index; for version 1 of the link.
  owner @2 :Text;           # Whom the replicas run as.
  peerTable @3 :PeerTable;  # In its place, from version 2.
  member @4 :Common.ArrayPlace;
  name @5 :Text;  # These two are only for a batch script.
  timeLeft @6 :Int64;
}

struct DesiredReplica {
  key @0 :Common.RunKey;
  gpus @1 :Common.GpuUse;
  started @2 :Bool;  # If the node has no trace of it, it reports it lost and never launches it.
  pageAt @3 :Text;   # ADDRESS:PORT of its metrics page, if it has one.
}

struct Assignment {
  # One task's share of the node.

  goal @0 :Goal;
  port @1 :UInt16;
  gang @2 :Gang;  # Present while a replica here has yet to start, and the goal is not to stop.
  replicas @3 :List(DesiredReplica);
  leased @4 :Bool;  # The task may be resubmitted, so its replicas run under the node's lease.
  monitoring @5 :Common.Monitoring;  # If null, they are not sampled.
  owner @6 :Text;
  grace @7 :Int64;  # Of this stop, if it is to be shorter than the task's.
  image @8 :Text;   # The digest, once the first replica's node has resolved the tag.
  storage @9 :Surroundings.StorageRules;
}

struct Desired {
  # The agent stops and then forgets any run that is not listed: leaving one out acknowledges its exit.
  # It ignores a Desired whose `seen` does not name its own incarnation.

  header @0 :Header;
  assignments @1 :List(Assignment);
  spared @2 :List(Common.RunKey);  # Runs that a restored store does not know. They are left alone.
  onLapse @3 :Common.OnLapse;      # These two apply to runs that are launched from now on.
  logLimit @4 :Int64;
  usageInterval @5 :Int64;  # How often to send a UsageReport; 0 for never.
}

struct Milestone {
  reason @0 :Text;
  message @1 :Text;
}

struct Observation {
  key @0 :Common.RunKey;
  prepared @1 :Bool;
  activity @2 :Text;
  port @3 :UInt16;  # The free port that the first replica's node chose.
  process @4 :Common.RunStatus;
  holds @5 :Common.GpuUse;  # The GPUs that its processes have or may get.
  sample @6 :Common.Sample;  # Null until the first, and always from an agent that takes none.
  ports @7 :List(UInt16);
  image @8 :Text;
  milestones @9 :List(Milestone);  # Of its preparation. The list only grows.
  knowsSurroundings @10 :Bool;     # Without it, a task that has any is not released.
  knowsImports @11 :Bool;          # The same for arrays, batch scripts, files and what only some roles have.
}

struct Report {
  header @0 :Header;
  profile @1 :Common.Profile;
  replicas @2 :List(Observation);
  cards @3 :List(Surroundings.CardUse);
  sentAt @4 :Int64;  # On the agent's CLOCK_BOOTTIME.
}

struct Renewal {
  # The agent's heartbeat. Its times are microseconds on the agent's CLOCK_BOOTTIME; the controller
  # compares them only to each other.
  stamp @0 :Stamp;      # Of the agent's state.
  askedAt @1 :Int64;
  heartbeat @2 :Int64;  # How often it sends these.
  wantsLease @3 :Bool;
  parting @4 :Bool;     # It is about to shut down, and asks for a long lease.
  heldFrom @5 :Int64;   # The lease that it has, which replaces all that were asked for earlier.
  heldFor @6 :Int64;
}

struct Grant {
  # The agent counts the lease from when it asked, and the controller from when it answered.
  header @0 :Header;  # It counts only once the agent has the Desired of this stamp, or a later one.
  askedAt @1 :Int64;
  length @2 :Int64;     # 0 if no lease was wanted.
  heartbeat @3 :Int64;  # How often to ask.
  parting @4 :Bool;     # One side is about to shut down.
}

struct RunUsage {
  key @0 :Common.RunKey;
  until @1 :Int64;
  usage @2 :Series.Usage;
}

struct UsageReport {
  # It is no state, and is said once: one that is lost leaves a gap. Its times are on the agent's clock.

  sentAt @0 :Int64;
  runs @1 :List(RunUsage);
}

# The two frames. A receiver ignores a kind that it does not know.

struct AgentMessage {
  union {
    report @0 :Report;
    renewal @1 :Renewal;
    usage @2 :UsageReport;
  }
}

struct NodeMessage {
  union {
    desired @0 :Desired;
    grant @1 :Grant;
  }
}
