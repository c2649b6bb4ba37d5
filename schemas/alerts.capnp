@0xb387095be95f198b;
# Alerts: what users asked to be told, what is known so far, and what they were told.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("troupe::schema");

enum Trigger {
  status @0;
  stall @1;
  preemption @2;
  wait @3;
  metric @4;
  node @5;
}

enum Breach {
  above @0;
  below @1;
  notFinite @2;
}

enum WebhookFormat {
  plain @0;
  slack @1;
}

enum Delivery {
  none @0;
  pending @1;
  delivered @2;
  failed @3;
}

struct AlertRule {
  id @0 :UInt64;
  owner @1 :Text;
  name @2 :Text;
  createdAt @3 :Int64;
  trigger @4 :Trigger;
  task @5 :UInt64;  # 0 for any.
  project @6 :Text;
  pool @7 :Text;
  everyone @8 :Bool;
  statuses @9 :List(UInt8);  # Each a Status of records.capnp.
  metric @10 :UInt8;
  breach @11 :Breach;
  threshold @12 :Float64;
  duration @13 :Int64;
  webhook @14 :Data;  # Its URL, sealed.
  webhookHost @15 :Text;
  format @16 :WebhookFormat;
}

struct AlertWatch {
  # One rule's view of one task or node.

  rule @0 :UInt64;
  firing @1 :Bool;
  episodes @2 :UInt32;
  since @3 :Int64;  # From when its metric has been past the threshold; 0 if it is not.
}

struct AlertWatches {
  each @0 :List(AlertWatch);
}

struct Notice {
  serial @0 :UInt64;
  time @1 :Int64;
  owner @2 :Text;
  alert @3 :Text;
  trigger @4 :Trigger;
  firing @5 :Bool;
  task @6 :UInt64;
  node @7 :Text;
  message @8 :Text;
  delivery @9 :Delivery;
  problem @10 :Text;  # Of the last try to deliver it.
}

struct AlertState {
  lastRule @0 :UInt64;
  lastNotice @1 :UInt64;
  lastTask @2 :UInt64;  # Every task up to this one has been looked at.
}
