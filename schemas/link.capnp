@0xa58c2b7e19f4d603;
# How an agent reaches its controller: Cap'n Proto RPC over mutual TLS, on the controller's --listen port.
#
# Both sides trust the cluster's own authority alone. The controller's certificate is for the name
# `troupe-controller`. A client's common name says what it may do:
#
#   token-ID      came in a join token, and may only `join`
#   member-KEY    was issued by `join` or `renew`, and may only say `hello` as the member with that key
#
# Each call looks the name up in the store, which is how a certificate is revoked.
#
# Version 1 carries each frame in a call of `deliver`. From version 2 a frame needs no answer: it is the Data in
# the `obsoleteSave` of an rpc.Message, which is taken out ahead of the RPC system. The controller then answers
# a frame with an empty one if it has long said nothing, and the agent pings only if it has heard nothing.

using Cxx = import "/capnp/c++.capnp";
using Admin = import "admin.capnp";
using Common = import "common.capnp";
$Cxx.namespace("troupe::schema");

interface Controller {
  join @0 (name :Text, publicKey :Data, loginOnly :Bool, pool :Text)
      -> (refusal :Admin.Refusal, certificate :Data);
  # Keys and certificates are DER. A repeat with the same name and key succeeds.

  hello @1 (hello :Hello, agent :Agent) -> (refusal :Admin.Refusal, welcome :Welcome, session :Session);
  # `forbidden` means that the member was removed, and the agent then stops its replicas.
}

struct Hello {
  name @0 :Text;
  oldestVersion @1 :UInt16;  # Of this protocol. Each release also speaks that of the release before it.
  newestVersion @2 :UInt16;
  instance @3 :UInt64;  # Random for each start of the agent, which tells a twin from a reconnection.
  pool @4 :Text;        # The one that it asks for, if any.
  loginOnly @5 :Bool;
  certificateEnds @6 :Int64;  # As the certificate says, and so by the controller's clock.
}

struct Welcome {
  version @0 :UInt16;    # The newest that both speak.
  patience @1 :Int64;    # A call that takes longer means that the connection is dead.
  renewAfter @2 :Int64;  # From now.
}

interface Agent {
  deliver @0 (frame :Data);  # A NodeMessage of node.capnp.
  ping @1 ();
  probe @2 (question :Admin.Question) -> (refusal :Admin.Refusal, findings :Admin.Findings);

  spawn @3 (run :Common.RunKey, session :Data, output :Pipe) -> (refusal :Admin.Refusal, input :Pipe);
  # A SessionRequest of shim.capnp. Each write is one frame, and dropping `input` hangs up.
}

interface Session {
  # It speaks for one member. The controller closes it after 30 s without a frame or a ping.

  deliver @0 (frame :Data);  # An AgentMessage of node.capnp.
  ping @1 ();
  renew @2 (publicKey :Data) -> (refusal :Admin.Refusal, certificate :Data, renewAfter :Int64);

  ship @3 (parcels :List(LogParcel)) -> (refusal :Admin.Refusal, receipts :List(LogReceipt));
  # One call at a time, of about 1 MiB at most, so that no frame waits long behind logs.

  tunnel @4 (user :Text, replies :Pipe) -> (refusal :Admin.Refusal, requests :Pipe);
  # For a login machine: one HTTP connection to the API, from a user whose uid it has seen.

  fetch @5 (run :Common.RunKey, upload :Bool, offset :UInt64) -> (refusal :Admin.Refusal, bytes :Data);
  # For a live run on this member: its Supplies of surroundings.capnp; or up to 1 MiB of its task's upload,
  # and nothing at the end of that.
}

interface Pipe {
  write @0 (bytes :Data);  # One call at a time. No bytes ends the stream.
}

struct LogParcel {
  struct Mark {
    offset @0 :UInt64;  # The bytes from here to the next mark were written at `time`.
    time @1 :Int64;
  }

  run @0 :Common.RunKey;
  offset @1 :UInt64;  # The bytes are stored only if the controller's copy ends exactly here.
  bytes @2 :Data;
  marks @3 :List(Mark);
  last @4 :Bool;   # The log is complete, and is synced before the answer.
  ended @5 :Bool;  # The run is over, and its exit waits for its log. A full disk cuts the log short.
}

struct LogReceipt {
  size @0 :UInt64;    # Of the controller's copy: where the next parcel must begin.
  unwanted @1 :Bool;  # Send no more: the log was cut, or no record says that the run is on this node.
}
