@0xc2965e07f8ab43d1;
# What an agent and a shim say to each other, and what the shim leaves on disk. A shim outlives upgrades,
# so both sides must understand every earlier version.

using Cxx = import "/capnp/c++.capnp";
using Common = import "common.capnp";
using Surroundings = import "surroundings.capnp";
$Cxx.namespace("troupe::schema");

struct Account {
  name @0 :Text;
  uid @1 :UInt32;
  gid @2 :UInt32;
  groups @3 :List(UInt32);
  home @4 :Text;
}

struct Cgroup {
  folder @0 :Text;
  settings @1 :List(Text);  # FILE=VALUE, in order. A file that ends in ? may be absent.
}

struct Container {
  runc @0 :Text;
  bundle @1 :Text;  # It has config.json.
  image @2 :Text;   # Its files.
  layer @3 :Text;   # Where its changes go.
}

struct Launch {
  # Given to the shim on a descriptor, so that the environment is in no file and no command line.

  key @0 :Common.RunKey;
  script @1 :Text;  # For bash, or sh where there is none; if empty, `argv` is run.
  argv @2 :List(Text);
  env @3 :List(Text);  # NAME=VALUE
  workdir @4 :Text;
  grace @5 :Int64;
  gpus @6 :Common.GpuUse;
  account @7 :Account;  # Whom the program runs as; null keeps the shim's user.
  logLimit @8 :Int64;   # Bytes; 0 is no limit.
  leased @9 :Bool;      # The program waits for its first lease, and is frozen whenever that lapses.
  groups @10 :List(Cgroup);
  deviceGroup @11 :Text;  # The one of version 2 in which the devices are denied.
  deniedDevices @12 :List(UInt64);
  memoryLimit @13 :Int64;
  container @14 :Container;
  mounts @15 :List(Surroundings.Mount);
  masked @16 :List(Text);  # Secrets, which its output must not show.
  healthCheck @17 :Surroundings.HealthCheck;
  files @18 :List(Common.Pair);  # To create inside its container, by path.
  name @19 :Text;                # Of an init step.
  init @20 :List(Launch);        # Each runs to its end first.
}

struct StartMarker {
  # Synced before the program runs. A run that has one is never launched again.

  bootId @0 :Text;
  shim @1 :Int32;  # Its pid, which is also the session of the run's processes.
  started @2 :Common.Started;
  gpus @3 :Common.GpuUse;
  leased @4 :Bool;
}

struct SessionRequest {
  # A session runs as the run's user, within its process tree. Each packet on its socket is one frame of
  # docs/terminals.md, and a refusal is a frame too. Closing the socket hangs up.

  enum Kind {
    command @0;
    connect @1;       # To `port`, if a process of the run listens there.
    findListener @2;  # The same check, with no connection.
  }

  struct Terminal {
    type @0 :Text;  # For TERM.
    rows @1 :UInt16;
    columns @2 :UInt16;
  }

  kind @0 :Kind;
  argv @1 :List(Text);    # If empty, the user's shell.
  terminal @2 :Terminal;  # Null gives it pipes.
  port @3 :UInt16;
  vital @4 :Bool;  # The run is ended 10 s after the session.
}

enum ShimCommand {
  stop @0;   # SIGTERM to every process, and SIGKILL after the grace time; at once if its lease has lapsed.
  lease @1;  # In place of any earlier one.
  spawn @2;  # Since version 2. Starts a session on the SOCK_SEQPACKET socket that comes with the packet.
}

struct ShimRequest {
  # One packet on the control socket. The shim ignores a command that it does not know.

  command @0 :ShimCommand;
  until @1 :Int64;  # The end of the lease, on CLOCK_BOOTTIME.
  session @2 :SessionRequest;
}

struct ShimNotice {
  # One packet from the shim: on each new connection, and whenever the status changes.

  version @0 :UInt16;  # Of this protocol: 2.
  status @1 :Common.RunStatus;
}
