@0xc6b19e4f70d3a852;
# The audit log, as it is stored.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("troupe::schema");

struct AuditEntry {
  time @0 :Int64;
  serial @1 :UInt64;  # It tells entries of one instant apart.
  user @2 :Text;      # Empty if nobody was identified.
  origin @3 :Text;
  action @4 :Text;    # The id of a route.
  subject @5 :Text;
  tasks @6 :List(UInt64);
  details @7 :Text;
  result @8 :Text;    # Done, or the kind of refusal.
  message @9 :Text;
}
