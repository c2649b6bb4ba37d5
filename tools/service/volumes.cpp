#include <algorithm>

#include "persistence/records/catalog.hpp"
#include "persistence/records/keys.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/disk_use.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/posix/worker.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {

namespace {

constexpr std::size_t most_volumes = 1024;

bool of_file(const ClusterConfig& config, const std::string& name) {
  return std::ranges::count(config.volumes, name, &Volume::name) != 0;
}

VolumeView view_for(const Principal& who, const Volume& volume, const ClusterConfig& config) {
  const auto folder = [&](const FolderRules& rules, const std::string& path) {
    const auto clearance = clearance_for(who.user, volume, path, config.projects);
    return FolderView{.path = path,
                      .your_access = clearance ? std::optional(clearance->access) : std::nullopt,
                      .access = rules.users,
                      .projects = rules.projects,
                      .quota = rules.quota};
  };
  VolumeView view{folder(volume, ""), volume.name, of_file(config, volume.name)};
  view.path = volume.path;
  for (const VolumeDirectory& directory : volume.directories) {
    if (FolderView part = folder(directory, directory.path); part.your_access || who.administrator)
      view.directories.push_back(std::move(part));
  }
  return view;
}

bool sees(const Principal& who, const Volume& volume, const ClusterConfig& config) {
  return who.administrator || concerns(who.user, volume, config.projects);
}

Volume named(const Snapshot& snapshot, const Call& call, const ClusterConfig& config) {
  const Catalog catalog = catalog_of(snapshot, config);
  const Volume* volume = catalog.volume(call.subject);
  if (volume == nullptr || !sees(call.who, *volume, config)) {
    throw Failure(Fault::NotFound,
                  text("there is no volume {}; `troupe volume ls` lists yours", in_quotes(call.subject)));
  }
  return *volume;
}

Volume changeable(const Snapshot& snapshot, const Call& call, const ClusterConfig& config) {
  if (of_file(config, call.subject)) {
    throw Failure(
        Fault::Conflict,
        text("volume {} is in the cluster file; change it there, and run `troupe apply`", call.subject));
  }
  return named(snapshot, call, config);
}

// All within one short wait: what takes longer is there the next time.
void measure(VolumeView& view) {
  const Uptime limit = boot_time() + 500ms;
  const auto look = [&](const std::string& folder) {
    return folder_use(folder, std::max(limit - boot_time(), Duration{}));
  };
  const auto whole = look(view.path);
  if (!whole) return;
  view.used = whole->used;
  view.capacity = whole->disk.size;
  view.free = whole->disk.free;
  view.measured_at = whole->measured_at;
  for (FolderView& directory : view.directories) {
    if (const auto use = boot_time() < limit ? look(joined_path(view.path, directory.path)) : std::nullopt)
      directory.used = use->used;
  }
}

}  // namespace

Catalog catalog_of(const Snapshot& snapshot, const ClusterConfig& config) {
  Catalog catalog{.volumes = config.volumes,
                  .asset = std::bind_front(read_asset, std::cref(snapshot)),
                  .projects = config.projects};
  std::ranges::copy_if(read_volumes(snapshot), std::back_inserter(catalog.volumes),
                       [&](const Volume& added) { return !of_file(config, added.name); });
  std::ranges::sort(catalog.volumes, {}, &Volume::name);
  return catalog;
}

void amend(Service& service, const Call& call, const std::function<Batch(const Snapshot&, Value&)>& decide,
           const Reply<Answer>& done) {
  const auto answer = std::make_shared<Answer>();
  service.system->amend_catalog(
      [decide, answer](const Snapshot& snapshot) { return decide(snapshot, answer->json); },
      Reply<>([answer, done](const Result<>& stored) { done(stored.map([&] { return *answer; })); }),
      call.trail);
}

void list_volumes(Service& service, const Call& call, const Reply<Answer>& done) {
  const SharedConfig config = service.system->config();
  Value views = Value::list();
  for (const Volume& volume : catalog_of(*service.store->snapshot(), *config).volumes) {
    if (sees(call.who, volume, *config)) views.items.push_back(to_value(view_for(call.who, volume, *config)));
  }
  done(Answer{.json = std::move(views)});
}

void get_volume(Service& service, const Call& call, const Reply<Answer>& done) {
  const SharedConfig config = service.system->config();
  service.files->post(
      [view = view_for(call.who, named(*service.store->snapshot(), call, *config), *config), done]() mutable {
        measure(view);
        done(Answer{.json = to_value(view)});
      });
}

void post_volume(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [volume = tidied(from_value<Volume>(call.body)), who = call.who,
                       config = service.system->config()](const Snapshot& snapshot, Value& answer) {
    const Catalog catalog = catalog_of(snapshot, *config);
    if (catalog.volume(volume.name) != nullptr) {
      throw Failure(
          Fault::Conflict,
          text("there already is a volume {0}; change it with `troupe volume edit {0}`", volume.name));
    }
    if (catalog.volumes.size() >= most_volumes) {
      throw Failure(Fault::Conflict,
                    text("the cluster is at its limit of {} volumes; delete one", most_volumes));
    }
    answer = to_value(view_for(who, volume, *config));
    return Batch{write_volume(volume)};
  };
  amend(service, call, decide, done);
}

void edit_volume(Service& service, const Call& call, const Reply<Answer>& done) {
  Place{.value = call.body}.expect(Value::Kind::Map, {});
  const auto decide = [call, config = service.system->config()](const Snapshot& snapshot, Value& answer) {
    const Volume before = changeable(snapshot, call, *config);
    Value document = to_value(before);
    document.position = call.body.position;
    for (const Value& change : call.body.items) document.set(change.key, change);
    const Volume volume = tidied(from_value<Volume>(document));
    if (volume.name != call.subject)
      throw Failure(Fault::Invalid, "a volume keeps its name; add another, and delete this one");
    if (is_open(volume) && !is_open(before)) {
      throw Failure(Fault::Conflict,
                    "with its last grant gone, everyone could write to it; grant it to someone else, or to * "
                    "if that is meant");
    }
    answer = to_value(view_for(call.who, volume, *config));
    return Batch{write_volume(volume)};
  };
  amend(service, call, decide, done);
}

void delete_volume(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto decide = [call, config = service.system->config()](const Snapshot& snapshot, Value& answer) {
    const Volume volume = changeable(snapshot, call, *config);
    for (const SourceKind kind : {SourceKind::Dataset, SourceKind::Model}) {
      for (const Asset& asset : read_assets(snapshot, kind)) {
        if (std::ranges::count(asset.versions, volume.name, &AssetVersion::volume) == 0) continue;
        throw Failure(Fault::Conflict, text("{0} {1} is on volume {2}; first run `troupe {0} rm {1}`", kind,
                                            asset.name, volume.name));
      }
    }
    answer = to_value(view_for(call.who, volume, *config));
    return Batch{{.key = keys::volume(volume.name)}};
  };
  amend(service, call, decide, done);
}

}  // namespace troupe
