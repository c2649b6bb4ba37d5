@0xe48b19d2a7c35f90;
# The values in the store. persistence/records/keys.hpp says under which key each one lives.

using Cxx = import "/capnp/c++.capnp";
using Common = import "common.capnp";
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

struct Cause {
  # Why a task waits, or why it or an attempt ended.

  reason @0 :Reason;
  message @1 :Text;
  replica @2 :Int32 = -1;   # Who is blamed; -1 for nobody.
  node @3 :Text;
  exitCode @4 :Int32 = -1;  # -1 for none.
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
}

struct Event {
  time @0 :Int64;
  reason @1 :Text;
  message @2 :Text;
  replica @3 :Int32 = -1;  # -1 for the task as a whole.
  node @4 :Text;
  attempt @5 :UInt32;
}

struct Node {
  name @0 :Text;
  pool @1 :Text;
  address @2 :Text;
  networkGroup @3 :Text;
  status @4 :NodeStatus;
  capacity @5 :Common.Capacity;
}

struct Pool {
  name @0 :Text;
}

struct ClusterConfig {
  name @0 :Text;
  startTimeout @1 :Int64;
  pools @2 :List(Pool);
  nodes @3 :List(Node);  # Those that local mode creates.
}
