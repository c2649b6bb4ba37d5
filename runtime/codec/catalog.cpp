#include "runtime/codec/catalog.hpp"

#include "runtime/codec/codec.hpp"

namespace troupe {

namespace mapping {

using Permits = std::map<std::string, Access>;

static void put_permits(capnp::List<schema::FolderRules::Permit>::Builder out, const Permits& permits) {
  put_each(out, permits, [](auto each, const auto& permit) {
    each.setName(view(permit.first));
    each.setWrites(permit.second == Access::Write);
  });
}
static Permits get_permits(capnp::List<schema::FolderRules::Permit>::Reader in) {
  Permits permits;
  for (const auto each : in) permits[get(each.getName())] = each.getWrites() ? Access::Write : Access::Read;
  return permits;
}

static void put(schema::FolderRules::Builder out, const FolderRules& rules) {
  put_permits(out.initUsers(count(rules.users)), rules.users);
  put_permits(out.initProjects(count(rules.projects)), rules.projects);
  out.setQuota(rules.quota.value_or(Bytes{}).value);
}
static FolderRules get(schema::FolderRules::Reader in) {
  return {.users = get_permits(in.getUsers()),
          .projects = get_permits(in.getProjects()),
          .quota = if_set(Bytes{in.getQuota()})};
}

void put(schema::Volume::Builder out, const Volume& volume) {
  out.setName(view(volume.name));
  out.setPath(view(volume.path));
  put(out.initRules(), volume);
  put_each(out.initDirectories(count(volume.directories)), volume.directories,
           [](schema::Volume::Directory::Builder each, const VolumeDirectory& directory) {
             each.setPath(view(directory.path));
             put(each.initRules(), directory);
           });
}
Volume get(schema::Volume::Reader in) {
  const auto directory = [](schema::Volume::Directory::Reader each) {
    return VolumeDirectory{get(each.getRules()), get(each.getPath())};
  };
  return {get(in.getRules()), get(in.getName()), get(in.getPath()), get_each(in.getDirectories(), directory)};
}

static void put(schema::Lineage::Builder out, const Lineage& lineage) {
  out.setTask(lineage.task.value);
  out.setImage(view(lineage.image));
  out.setImageDigest(view(lineage.image_digest));
  out.setUpload(view(lineage.upload));
  out.setCommand(view(lineage.command));
  put(out.initInputs(count(lineage.inputs)), lineage.inputs);
  out.setChecksum(view(lineage.checksum));
  put_each(out.initFiles(count(lineage.files)), lineage.files, [](auto each, const FileSum& file) {
    each.setPath(view(file.path));
    each.setSize(file.size.value);
    each.setSha256(view(file.sha256));
  });
}
static Lineage get(schema::Lineage::Reader in) {
  const auto file = [](auto each) {
    return FileSum{.path = get(each.getPath()), .size = {each.getSize()}, .sha256 = get(each.getSha256())};
  };
  return {.task = {in.getTask()},
          .image = get(in.getImage()),
          .image_digest = get(in.getImageDigest()),
          .upload = get(in.getUpload()),
          .command = get(in.getCommand()),
          .inputs = get(in.getInputs()),
          .checksum = get(in.getChecksum()),
          .files = get_each(in.getFiles(), file)};
}

static void put(schema::Asset::Builder out, const Asset& asset) {
  out.setKind(static_cast<schema::SourceKind>(asset.kind));
  out.setName(view(asset.name));
  out.setOwner(view(asset.owner.value));
  out.setDescription(view(asset.description));
  out.setLastNumber(asset.last_number);
  put_each(out.initVersions(count(asset.versions)), asset.versions,
           [](auto each, const AssetVersion& version) {
             each.setVersion(view(version.version));
             each.setVolume(view(version.volume));
             each.setFolder(view(version.folder));
             each.setBy(view(version.by.value));
             each.setCreatedAt(micros(version.created_at));
             if (version.lineage) put(each.initLineage(), *version.lineage);
           });
}
static Asset get(schema::Asset::Reader in) {
  const auto version = [](schema::Asset::Version::Reader each) {
    return AssetVersion{.version = get(each.getVersion()),
                        .volume = get(each.getVolume()),
                        .folder = get(each.getFolder()),
                        .by = {get(each.getBy())},
                        .created_at = time_at(each.getCreatedAt()),
                        .lineage = each.hasLineage() ? std::optional(get(each.getLineage())) : std::nullopt};
  };
  return {.kind = from_wire<SourceKind>(in.getKind()),
          .name = get(in.getName()),
          .owner = {get(in.getOwner())},
          .description = get(in.getDescription()),
          .versions = get_each(in.getVersions(), version),
          .last_number = in.getLastNumber()};
}

static void put(schema::Secret::Builder out, const Secret& secret) {
  out.setOwner(view(secret.owner.value));
  out.setName(view(secret.name));
  out.setSealed(bytes(secret.sealed));
  out.setRegistry(view(secret.registry));
  out.setCreatedAt(micros(secret.created_at));
  out.setUpdatedAt(micros(secret.updated_at));
}
static Secret get(schema::Secret::Reader in) {
  return {.owner = {get(in.getOwner())},
          .name = get(in.getName()),
          .sealed = get(in.getSealed()),
          .registry = get(in.getRegistry()),
          .created_at = time_at(in.getCreatedAt()),
          .updated_at = time_at(in.getUpdatedAt())};
}

}  // namespace mapping

TROUPE_CODEC(Volume, Volume)
TROUPE_CODEC(Asset, Asset)
TROUPE_CODEC(Secret, Secret)

}  // namespace troupe
