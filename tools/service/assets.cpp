#include <algorithm>

#include "persistence/records/catalog.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {

namespace {

bool may_read(const UserName& user, const AssetVersion& version, const Catalog& catalog) {
  const Volume* volume = catalog.volume(version.volume);
  return volume != nullptr && clearance_for(user, *volume, version.folder, catalog.projects);
}

AssetView view_for(const Principal& who, const Asset& asset, const Catalog& catalog) {
  AssetView view{
      .name = asset.name, .owner = asset.owner, .description = asset.description, .versions = asset.versions};
  if (!authorize(who, Action::ChangeAsset, asset.owner)) {
    std::erase_if(view.versions,
                  [&](const AssetVersion& version) { return !may_read(who.user, version, catalog); });
  }
  return view;
}

struct Found {
  Asset asset;
  AssetView view;  // With the versions that the call names: one, or all.
};

// The call's subject is NAME or NAME:VERSION.
Found find(const Call& call, SourceKind kind, const Catalog& catalog) {
  const Strings parts = split(call.subject, ':');
  Found found{.asset = catalog.asset(kind, parts.front()).value_or(Asset{})};
  found.view = view_for(call.who, found.asset, catalog);
  std::erase_if(found.view.versions, [&](const AssetVersion& each) {
    return parts.size() > 2 || (parts.size() == 2 && each.version != parts.back());
  });
  if (found.view.versions.empty()) {
    throw Failure(Fault::NotFound,
                  text("there is no {0} {1}; `troupe {0} ls` lists them", kind, in_quotes(call.subject)));
  }
  must(authorize(call.who, call.action, found.asset.owner));
  return found;
}

AssetVersion version_of(const AssetRequest& request, const UserName& by, const Catalog& catalog, Time now) {
  if (request.path.has_value() == request.volume.has_value() || (request.path && request.subpath)) {
    throw Failure(Fault::Invalid, "say where its files are: give a volume and a subpath, or else a path");
  }
  const auto [volume, folder] =
      request.path
          ? must(locate(tidy_path(*request.path).value_or(""), catalog))
          : std::pair(request.volume.value_or(""), tidy_path(request.subpath.value_or("")).value_or(""));
  AssetVersion version{.version = request.version.value_or(""),
                       .volume = volume,
                       .folder = folder,
                       .by = by,
                       .created_at = now};
  if (may_read(by, version, catalog)) return version;
  throw Failure(Fault::NotFound,
                text("there is no volume {} in which {} may read that folder; `troupe volume ls` lists yours",
                     in_quotes(volume), by));
}

}  // namespace

Asset with_version(SourceKind kind, const AssetRequest& request, const Principal& who, const Catalog& catalog,
                   Time now) {
  Asset asset = catalog.asset(kind, request.name)
                    .value_or(Asset{.kind = kind, .name = request.name, .owner = who.user});
  must(authorize(who, Action::ChangeAsset, asset.owner));
  must(add_version(asset, version_of(request, who.user, catalog, now)));
  asset.description = request.description.value_or(asset.description);
  return asset;
}

void store_version(Service& service, const Call& call, SourceKind kind, const AssetRequest& request,
                   const std::optional<Lineage>& lineage, const Reply<Answer>& done) {
  const auto decide = [kind, request, lineage, who = call.who, config = service.system->config(),
                       now = service.clock->now()](const Snapshot& snapshot, Value& answer) {
    const Catalog catalog = catalog_of(snapshot, *config);
    Asset asset = with_version(kind, request, who, catalog, now);
    asset.versions.back().lineage = lineage;
    answer = to_value(view_for(who, asset, catalog));
    return Batch{write_asset(asset)};
  };
  amend(service, call, decide, done);
}

template <SourceKind kind>
void AssetHandlers<kind>::list(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const Catalog catalog = catalog_of(*snapshot, *service.system->config());
  Value views = Value::list();
  for (const Asset& asset : read_assets(*snapshot, kind)) {
    if (const AssetView view = view_for(call.who, asset, catalog); !view.versions.empty())
      views.items.push_back(to_value(view));
  }
  done(Answer{.json = std::move(views)});
}

template <SourceKind kind>
void AssetHandlers<kind>::get(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  done(Answer{.json = to_value(find(call, kind, catalog_of(*snapshot, *service.system->config())).view)});
}

template <SourceKind kind>
void AssetHandlers<kind>::post(Service& service, const Call& call, const Reply<Answer>& done) {
  store_version(service, call, kind, from_value<AssetRequest>(call.body), std::nullopt, done);
}

template <SourceKind kind>
void AssetHandlers<kind>::edit(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [update = from_value<AssetUpdate>(call.body), call, config = service.system->config()](
                          const Snapshot& snapshot, Value& answer) {
    Found found = find(call, kind, catalog_of(snapshot, *config));
    found.view.description = found.asset.description = update.description;
    answer = to_value(found.view);
    return Batch{write_asset(found.asset)};
  };
  amend(service, call, decide, done);
}

template <SourceKind kind>
void AssetHandlers<kind>::remove(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [call, config = service.system->config()](const Snapshot& snapshot, Value& answer) {
    Found found = find(call, kind, catalog_of(snapshot, *config));
    std::erase_if(found.asset.versions, [&](const AssetVersion& each) {
      return std::ranges::count(found.view.versions, each.version, &AssetVersion::version) != 0;
    });
    answer = to_value(found.view);
    return Batch{write_asset(found.asset)};
  };
  amend(service, call, decide, done);
}

template struct AssetHandlers<SourceKind::Dataset>;
template struct AssetHandlers<SourceKind::Model>;

}  // namespace troupe
