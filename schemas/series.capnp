@0x9a7f4d51ebd63db6;
# What was measured, as agents send it and as the store keeps it. Times are microseconds.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("troupe::schema");

struct Figure {
  metric @0 :UInt8;  # In the order of runtime/model/metrics.hpp. A reader skips one that it does not know.
  gpu @1 :UInt16;    # Its number plus one; 0 if the figure is not of one GPU.
  measured @2 :Float32;  # Seconds for which it was known.
  average @3 :Float64;
  least @4 :Float64;
  most @5 :Float64;
}

struct Usage {
  span @0 :Int64;
  figures @1 :List(Figure);
}

struct Segment {
  number @0 :Int64;
  size @1 :Int64;  # Of all that was written to it.
}

struct Tier {
  segments @0 :List(Segment);
  folded @1 :Int64;  # The segments before this one are in the next tier too.
  cursor @2 :Data;   # The key from which that one's folding goes on.
}

struct SeriesState {
  tiers @0 :List(Tier);
}

struct Stint {
  # One attempt of a task.

  pool @0 :Text;
  idle @1 :Bool;
  gpus @2 :Int64;  # In thousandths.
  placedAt @3 :Int64;
  startedAt @4 :Int64;  # 0 if it never started.
  endedAt @5 :Int64;
  keptUntil @6 :Int64;    # What it did after this was lost.
  interruption @7 :UInt16;  # A Reason of records.capnp; none if it was not interrupted.
}

struct TaskAccount {
  # What reports need of a finished task. It outlives the task.

  owner @0 :Text;
  project @1 :Text;
  pool @2 :Text;
  idle @3 :Bool;
  gpus @4 :Int64;  # Asked for, as are the next two.
  cpus @5 :Int64;
  memory @6 :Int64;
  createdAt @7 :Int64;
  stints @8 :List(Stint);
}
