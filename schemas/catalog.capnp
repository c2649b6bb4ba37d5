@0x9d47e2b1c06a85f3;
# Volumes, datasets, models and secrets, as they are stored.

using Cxx = import "/capnp/c++.capnp";
using Surroundings = import "surroundings.capnp";
$Cxx.namespace("troupe::schema");

struct FolderRules {
  struct Permit {
    name @0 :Text;
    writes @1 :Bool;
  }

  users @0 :List(Permit);  # `*` is everyone.
  projects @1 :List(Permit);
  quota @2 :Int64;
}

struct Volume {
  struct Directory {
    path @0 :Text;  # Within the volume.
    rules @1 :FolderRules;
  }

  name @0 :Text;
  path @1 :Text;  # The same on all nodes.
  rules @2 :FolderRules;
  directories @3 :List(Directory);
}

struct Lineage {
  struct File {
    path @0 :Text;
    size @1 :Int64;
    sha256 @2 :Text;
  }

  task @0 :UInt64;
  image @1 :Text;
  imageDigest @2 :Text;
  upload @3 :Text;
  command @4 :Text;
  inputs @5 :List(Text);  # The datasets and models that it mounted.
  checksum @6 :Text;      # Of all files; empty if the controller could not see them.
  files @7 :List(File);
}

struct Asset {
  # A dataset or a model.

  struct Version {
    version @0 :Text;
    volume @1 :Text;
    folder @2 :Text;  # Within the volume.
    by @3 :Text;
    createdAt @4 :Int64;
    lineage @5 :Lineage;
  }

  kind @0 :Surroundings.SourceKind;
  name @1 :Text;
  owner @2 :Text;
  description @3 :Text;
  versions @4 :List(Version);  # Oldest first.
  lastNumber @5 :UInt64;       # The highest that a version has ever had.
}

struct Secret {
  owner @0 :Text;
  name @1 :Text;
  sealed @2 :Data;    # AES-256-GCM: the nonce, the cipher text and the tag. The key is not in the store.
  registry @3 :Text;  # If it is USER:PASSWORD for the images there.
  createdAt @4 :Int64;
  updatedAt @5 :Int64;
}
