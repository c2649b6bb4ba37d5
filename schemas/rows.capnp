@0xd3c6f1b24a7e9058;
# What GET /api/v1/task-rows answers: a stream of TaskRows messages, in Cap'n Proto's standard framing. It has
# what the table of `troupe ls` shows, for a tenth of the work that JSON takes.

using Cxx = import "/capnp/c++.capnp";
using Common = import "common.capnp";
using Records = import "records.capnp";
$Cxx.namespace("troupe::schema");

struct TaskRow {
  # Times are microseconds since 1970, and 0 until they have come. A text is empty if there is none.

  id @0 :UInt64;
  name @1 :Text;
  owner @2 :Text;
  project @3 :Text;
  pool @4 :Text;
  actualPool @5 :Text;
  spec @6 :Text;
  status @7 :Records.Status;
  priority @8 :Records.Priority;
  type @9 :Common.WorkloadType;
  taskClass @10 :Common.TaskClass;
  replicas @11 :UInt32;
  gpus @12 :Int64;  # Of all replicas, in thousandths.
  labels @13 :List(Common.Pair);
  createdAt @14 :Int64;
  updatedAt @15 :Int64;
  startedAt @16 :Int64;
  finishedAt @17 :Int64;
  reason @18 :Text;
  exitCode @19 :Int32 = -1;
}

struct TaskRows {
  rows @0 :List(TaskRow);
}
