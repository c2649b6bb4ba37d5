@0xf3c81d5a92b7e604;
# What a replica gets besides its command, and the state of the machine that gives it. The rules of
# common.capnp hold here too.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("troupe::schema");

enum SourceKind {
  volume @0;
  dataset @1;
  model @2;
}

struct FolderQuota {
  folder @0 :Text;  # On the nodes.
  limit @1 :Int64;
}

struct Mount {
  kind @0 :SourceKind;
  name @1 :Text;
  version @2 :Text;
  subpath @3 :Text;
  path @4 :Text;         # Where the replica sees it.
  access @5 :Int8 = -1;  # 0 to read, 1 to write too; -1 until the cluster has decided.
  root @6 :Text;         # The volume's path on the nodes.
  fence @7 :Text;        # Within the volume. No symbolic link may lead out of it.
  folder @8 :Text;       # Within the fence.
  create @9 :Bool;       # The folder, if it is missing.
  quotas @10 :List(FolderQuota);
  scratch @11 :Bool;     # It is no volume, but a folder of this name that starts empty in each replica.
  only @12 :List(Text);  # The roles and init steps that have it; all, if empty.
}

struct HealthCheck {
  port @0 :Text;    # In a plan its name; in a launch ADDRESS:NUMBER.
  path @1 :Text;    # If empty, a connection is enough.
  script @2 :Text;  # With this or `argv`, the port does not count.
  argv @3 :List(Text);
  timeout @4 :Int64;
}

struct File {
  # It is created inside a replica's image.
  path @0 :Text;
  content @1 :Text;
}

struct Surroundings {
  struct NamedPort {
    name @0 :Text;
    port @1 :UInt16;  # 0 picks a free one.
  }

  image @0 :Text;
  upload @1 :Text;         # SHA-256 of its archive, in hexadecimal.
  secrets @2 :List(Text);  # Their names.
  mounts @3 :List(Mount);
  ports @4 :List(NamedPort);
  healthCheck @5 :HealthCheck;
  files @6 :List(File);
}

struct StorageRules {
  struct Quota {
    replica @0 :UInt32;
    limit @1 :Int64;
  }

  quotas @0 :List(Quota);  # Of ephemeral storage.
  folders @1 :List(FolderQuota);
}

struct StorageUse {
  measuredAt @0 :Int64;  # On the agent's CLOCK_BOOTTIME.
  used @1 :Int64;        # The writable layer, the scratch folder, the upload and the log.
  diskSize @2 :Int64;
  diskFree @3 :Int64;
  overQuota @4 :Text;    # A folder that it mounts and that has outgrown its quota, in words.
}

struct Condition {
  enum DiskLevel {
    normal @0;
    warning @1;
    critical @2;  # The node takes no new work.
  }

  struct Card {
    enum State {
      ready @0;
      foreign @1;  # A process that is none of Troupe's uses it.
      failed @2;
    }

    id @0 :UInt32;
    model @1 :Text;
    memory @2 :Int64;
    state @3 :State;
    fault @4 :Text;
  }

  cards @0 :List(Card);
  disk @1 :DiskLevel;
  unenforced @2 :List(Text);  # Of cpu, memory and gpus: the limits that the agent cannot enforce,
  obstacle @3 :Text;          # and why.
}

struct CardUse {
  # -1 is unknown.
  id @0 :UInt32;
  percent @1 :Int64 = -1;
  memory @2 :Int64 = -1;
  eccErrors @3 :Int64 = -1;
  lastXid @4 :Int64 = -1;
}

struct Supplies {
  # Fetched for one run, and kept only in memory.
  names @0 :List(Text);
  values @1 :List(Text);
  registryLogin @2 :Text;  # USER:PASSWORD
  gangKey @3 :Text;        # The same for all replicas of an attempt.
}
