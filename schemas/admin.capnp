@0x9d3e61f0a4c7b852;
# What `troupe admin` says to a controller: Cap'n Proto RPC in a WebSocket at /api/v1/admin, one message to
# a frame. The upgrade request is authenticated as any other, and only an administrator gets further.

using Cxx = import "/capnp/c++.capnp";
using Records = import "records.capnp";
$Cxx.namespace("troupe::schema");

enum Fault {
  invalid @0;
  tooLarge @1;
  notFound @2;
  wrongMethod @3;
  unauthenticated @4;
  forbidden @5;
  conflict @6;     # Right input at the wrong time.
  unavailable @7;  # A retry may work.
  storage @8;
  unreachable @9;
  timedOut @10;
  internal @11;
  busy @12;  # The caller is past a limit of their own, for now.
}

struct Refusal {
  # Every call that can be refused has one among its results. It is null if the call succeeded.
  fault @0 :Fault;
  message @1 :Text;
}

struct Question {
  enum Kind {
    list @0;
    inspect @1;
    trace @2;  # The actor's messages are kept for as long as someone keeps asking.
  }

  kind @0 :Kind;
  actor @1 :Text;    # Such as task/7, replica/7/0, node/n1, agent/n1 or pool/default.
  after @2 :UInt64;  # The `next` of the last answer about this trace; 0 begins it.
}

struct Findings {
  struct Actor {
    name @0 :Text;
    node @1 :Text;  # Whose agent it belongs to; empty for the controller's.
    mailbox @2 :UInt64;
    handled @3 :UInt64;
    restarts @4 :UInt64;
  }
  struct Fact {
    name @0 :Text;
    value @1 :Text;
  }
  struct Line {
    time @0 :Int64;
    message @1 :Text;
    detail @2 :Text;
  }

  actors @0 :List(Actor);
  state @1 :List(Fact);  # For `list`: each node whose agent did not answer, and why.
  lines @2 :List(Line);
  missed @3 :UInt64;  # Lines that were not fetched in time.
  next @4 :UInt64;
}

interface Admin {
  probe @0 (question :Question) -> (refusal :Refusal, findings :Findings);
  # Also reaches the actors on agents.

  cordon @1 (node :Text, closed :Bool, drain :Bool, deadline :Int64 = -1) -> (refusal :Refusal);
  # `deadline` counts from now; -1 lets the node's work run to its end.

  remove @2 (node :Text, force :Bool) -> (refusal :Refusal);
  # Revokes the machine's certificate. Without `force`, it must have no live task.

  issueToken @3 (kind :Records.TokenKind, user :Text, lifetime :Int64)
      -> (refusal :Refusal, token :Text, record :Records.Token);
  listTokens @4 () -> (refusal :Refusal, tokens :List(Records.Token));
  revokeTokens @5 (id :Text, user :Text) -> (refusal :Refusal, tokens :List(Records.Token));
  # The one with this id, or else all of this user's.

  backup @6 (folder :Text) -> (refusal :Refusal);
  # To an absolute path on the controller's machine.

  verify @7 () -> (refusal :Refusal, tasks :UInt64, problems :List(Text));
}
