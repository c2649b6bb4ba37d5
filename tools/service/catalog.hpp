#pragma once

#include "runtime/access/catalog_rules.hpp"
#include "runtime/model/supplies.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// volumes.cpp
void list_volumes(Service& service, const Call& call, const Reply<Answer>& done);
void get_volume(Service& service, const Call& call, const Reply<Answer>& done);
void post_volume(Service& service, const Call& call, const Reply<Answer>& done);
void edit_volume(Service& service, const Call& call, const Reply<Answer>& done);
void delete_volume(Service& service, const Call& call, const Reply<Answer>& done);
// It reads from the snapshot, which must outlive it.
Catalog catalog_of(const Snapshot& snapshot, const ClusterConfig& config);

// assets.cpp
template <SourceKind kind>
struct AssetHandlers {
  static void list(Service& service, const Call& call, const Reply<Answer>& done);
  static void get(Service& service, const Call& call, const Reply<Answer>& done);
  static void post(Service& service, const Call& call, const Reply<Answer>& done);
  static void edit(Service& service, const Call& call, const Reply<Answer>& done);
  static void remove(Service& service, const Call& call, const Reply<Answer>& done);
};

// The asset as it would be. It throws unless the user may add this version.
Asset with_version(SourceKind kind, const AssetRequest& request, const Principal& who, const Catalog& catalog,
                   Time now);
void store_version(Service& service, const Call& call, SourceKind kind, const AssetRequest& request,
                   const std::optional<Lineage>& lineage, const Reply<Answer>& done);

// secrets.cpp
void list_secrets(Service& service, const Call& call, const Reply<Answer>& done);
void get_secret(Service& service, const Call& call, const Reply<Answer>& done);
void post_secret(Service& service, const Call& call, const Reply<Answer>& done);
void edit_secret(Service& service, const Call& call, const Reply<Answer>& done);
void delete_secret(Service& service, const Call& call, const Reply<Answer>& done);
Supplies supplies_for(const Service& service, const Snapshot& snapshot, const TaskState& state,
                      const TaskPlan& plan);

// supplies.cpp
void get_upload(Service& service, const Call& call, const Reply<Answer>& done);
void post_upload(Service& service, const Call& call, const Reply<Answer>& done);
// Settles what a plan's mounts are. It throws unless the owner may have them, and has its secrets and its
// upload: one that they have sent, or `known_upload`.
void settle_surroundings(Service& service, const UserName& owner, TaskPlan& plan,
                         const std::string& known_upload);
// Only to the node that the run is placed on, and only until it has ended.
void supply(Service& service, const NodeName& node, const Fetch& fetch, const Reply<std::string>& done);
void sweep_uploads(const Service& service);

// Has the Catalog decide, and answers with what `decide` has put into its second argument.
void amend(Service& service, const Call& call, const std::function<Batch(const Snapshot&, Value&)>& decide,
           const Reply<Answer>& done);

}  // namespace troupe
