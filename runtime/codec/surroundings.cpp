#include "runtime/codec/codec.hpp"
#include "runtime/codec/mapping.hpp"
#include "runtime/model/supplies.hpp"

namespace troupe {

namespace mapping {

static void put_quotas(capnp::List<schema::FolderQuota>::Builder out,
                       const std::vector<FolderQuota>& quotas) {
  put_each(out, quotas, [](schema::FolderQuota::Builder each, const FolderQuota& quota) {
    each.setFolder(view(quota.folder));
    each.setLimit(quota.limit.value);
  });
}
static std::vector<FolderQuota> get_quotas(capnp::List<schema::FolderQuota>::Reader in) {
  return get_each(in, [](schema::FolderQuota::Reader each) {
    return FolderQuota{.folder = get(each.getFolder()), .limit = {each.getLimit()}};
  });
}

void put(capnp::List<std::uint16_t>::Builder out, const std::vector<Port>& ports) {
  for (unsigned index = 0; index < out.size(); ++index) out.set(index, ports[index].value);
}
std::vector<Port> get(capnp::List<std::uint16_t>::Reader in) {
  return get_each(in, [](std::uint16_t port) { return Port{port}; });
}

void put(capnp::List<schema::Mount>::Builder out, const std::vector<Mount>& mounts) {
  put_each(out, mounts, [](schema::Mount::Builder each, const Mount& mount) {
    each.setKind(static_cast<schema::SourceKind>(mount.kind));
    each.setName(view(mount.name));
    each.setVersion(view(mount.version));
    each.setSubpath(view(mount.subpath));
    each.setPath(view(mount.path));
    if (mount.access) each.setAccess(static_cast<std::int8_t>(*mount.access));
    each.setRoot(view(mount.source.root));
    each.setFence(view(mount.source.fence));
    each.setFolder(view(mount.source.folder));
    each.setCreate(mount.source.create);
    put_quotas(each.initQuotas(count(mount.source.quotas)), mount.source.quotas);
    each.setScratch(mount.scratch);
    put(each.initOnly(count(mount.only)), mount.only);
  });
}
std::vector<Mount> get(capnp::List<schema::Mount>::Reader in) {
  return get_each(in, [](schema::Mount::Reader each) {
    return Mount{
        .kind = from_wire<SourceKind>(each.getKind()),
        .name = get(each.getName()),
        .version = get(each.getVersion()),
        .subpath = get(each.getSubpath()),
        .path = get(each.getPath()),
        .access = each.getAccess() < 0 ? std::nullopt : std::optional(from_wire<Access>(each.getAccess())),
        .source = {.root = get(each.getRoot()),
                   .fence = get(each.getFence()),
                   .folder = get(each.getFolder()),
                   .create = each.getCreate(),
                   .quotas = get_quotas(each.getQuotas())},
        .scratch = each.getScratch(),
        .only = get(each.getOnly())};
  });
}

void put(schema::HealthCheck::Builder out, const HealthCheck& check) {
  out.setPort(view(check.port));
  out.setPath(view(check.path));
  out.setScript(view(check.command.script));
  put(out.initArgv(count(check.command.argv)), check.command.argv);
  out.setTimeout(check.timeout.count());
}
HealthCheck get(schema::HealthCheck::Reader in) {
  return {.port = get(in.getPort()),
          .path = get(in.getPath()),
          .command = {.script = get(in.getScript()), .argv = get(in.getArgv())},
          .timeout = Duration{in.getTimeout()}};
}

void put(schema::Surroundings::Builder out, const Surroundings& around) {
  out.setImage(view(around.image));
  out.setUpload(view(around.upload));
  put(out.initSecrets(count(around.secrets)), around.secrets);
  put(out.initMounts(count(around.mounts)), around.mounts);
  put_each(out.initPorts(count(around.ports)), around.ports, [](auto each, const auto& port) {
    each.setName(view(port.first));
    each.setPort(port.second.value);
  });
  if (around.health_check) put(out.initHealthCheck(), *around.health_check);
  put_each(out.initFiles(count(around.files)), around.files, [](auto each, const auto& file) {
    each.setPath(view(file.first));
    each.setContent(view(file.second));
  });
}
Surroundings get(schema::Surroundings::Reader in) {
  Surroundings around{.image = get(in.getImage()),
                      .upload = get(in.getUpload()),
                      .secrets = get(in.getSecrets()),
                      .mounts = get(in.getMounts())};
  for (const auto each : in.getPorts()) around.ports[get(each.getName())] = {each.getPort()};
  if (in.hasHealthCheck()) around.health_check = get(in.getHealthCheck());
  for (const auto each : in.getFiles()) around.files[get(each.getPath())] = get(each.getContent());
  return around;
}

void put(schema::StorageRules::Builder out, const StorageRules& rules) {
  put_each(out.initQuotas(count(rules.quotas)), rules.quotas, [](auto each, const auto& quota) {
    each.setReplica(quota.first.value);
    each.setLimit(quota.second.value);
  });
  put_quotas(out.initFolders(count(rules.folders)), rules.folders);
}
StorageRules get(schema::StorageRules::Reader in) {
  const auto quota = [](auto each) {
    return std::pair(ReplicaIndex{each.getReplica()}, Bytes{each.getLimit()});
  };
  return {.quotas = get_each(in.getQuotas(), quota), .folders = get_quotas(in.getFolders())};
}

void put(schema::StorageUse::Builder out, const StorageUse& use) {
  out.setMeasuredAt(micros(use.measured_at));
  out.setUsed(use.used.value);
  out.setDiskSize(use.disk_size.value);
  out.setDiskFree(use.disk_free.value);
  out.setOverQuota(view(use.over_quota));
}
StorageUse get(schema::StorageUse::Reader in) {
  return {.measured_at = uptime_at(in.getMeasuredAt()),
          .used = {in.getUsed()},
          .disk_size = {in.getDiskSize()},
          .disk_free = {in.getDiskFree()},
          .over_quota = get(in.getOverQuota())};
}

void put(schema::Condition::Builder out, const Condition& condition) {
  put_each(out.initCards(count(condition.cards)), condition.cards, [](auto each, const Card& card) {
    each.setId(card.id.value);
    each.setModel(view(card.model));
    each.setMemory(card.memory.value);
    each.setState(static_cast<schema::Condition::Card::State>(card.state));
    each.setFault(view(card.fault));
  });
  out.setDisk(static_cast<schema::Condition::DiskLevel>(condition.disk));
  put(out.initUnenforced(count(condition.unenforced)), condition.unenforced);
  out.setObstacle(view(condition.obstacle));
}
Condition get(schema::Condition::Reader in) {
  const auto card = [](schema::Condition::Card::Reader each) {
    return Card{.id = {each.getId()},
                .model = get(each.getModel()),
                .memory = {each.getMemory()},
                .state = from_wire<CardState>(each.getState()),
                .fault = get(each.getFault())};
  };
  return {.cards = get_each(in.getCards(), card),
          .disk = from_wire<DiskLevel>(in.getDisk()),
          .unenforced = get(in.getUnenforced()),
          .obstacle = get(in.getObstacle())};
}

void put(capnp::List<schema::CardUse>::Builder out, const std::vector<CardUse>& cards) {
  put_each(out, cards, [](schema::CardUse::Builder each, const CardUse& card) {
    each.setId(card.id.value);
    if (card.percent) each.setPercent(*card.percent);
    if (card.memory) each.setMemory(card.memory->value);
    if (card.ecc_errors) each.setEccErrors(static_cast<std::int64_t>(*card.ecc_errors));
    if (card.last_xid) each.setLastXid(static_cast<std::int64_t>(*card.last_xid));
  });
}
std::vector<CardUse> get(capnp::List<schema::CardUse>::Reader in) {
  return get_each(in, [](schema::CardUse::Reader each) {
    CardUse card{.id = {each.getId()}};
    if (each.getPercent() >= 0) card.percent = static_cast<std::uint32_t>(each.getPercent());
    if (each.getMemory() >= 0) card.memory = Bytes{each.getMemory()};
    if (each.getEccErrors() >= 0) card.ecc_errors = each.getEccErrors();
    if (each.getLastXid() >= 0) card.last_xid = each.getLastXid();
    return card;
  });
}

static void put(schema::Supplies::Builder out, const Supplies& supplies) {
  Strings names;
  Strings values;
  for (const auto& [name, value] : supplies.secrets) {
    names.push_back(name);
    values.push_back(value);
  }
  put(out.initNames(count(names)), names);
  put(out.initValues(count(values)), values);
  out.setRegistryLogin(view(supplies.registry_login));
  out.setGangKey(view(supplies.gang_key));
}
static Supplies get(schema::Supplies::Reader in) {
  Supplies supplies{.registry_login = get(in.getRegistryLogin()), .gang_key = get(in.getGangKey())};
  for (unsigned index = 0; index < std::min(in.getNames().size(), in.getValues().size()); ++index) {
    supplies.secrets[get(in.getNames()[index])] = get(in.getValues()[index]);
  }
  return supplies;
}

}  // namespace mapping

TROUPE_CODEC(Supplies, Supplies)

}  // namespace troupe
