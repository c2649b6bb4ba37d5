#include "runtime/host/provisions.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/images/bundle.hpp"
#include "runtime/images/cdi.hpp"
#include "runtime/images/pull.hpp"
#include "runtime/images/skopeo.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/posix/disk_use.hpp"
#include "runtime/sandbox/identity.hpp"
#include "runtime/sandbox/sources.hpp"
#include "runtime/uploads/archive.hpp"

namespace troupe {

void hand_over(const std::string& path, const std::optional<Account>& account) {
  if (account && lchown(path.c_str(), account->uid, account->gid) != 0)
    throw Failure(system_failure("cannot hand over " + path).value());
}

std::function<void()> Provisions::check() const {
  return [this] {
    if (bench.called_off) throw Failure(Fault::Conflict, "it was called off");
  };
}

std::string Provisions::fetch(Fetch::Kind kind, std::uint64_t offset, Obstacle if_refused) const {
  auto bytes = guarded(
      [&] { return options.supplier->fetch({.run = step.key, .kind = kind, .offset = offset}, check()); });
  if (!bytes) throw Obstructed(if_refused, bytes.error().message);
  return std::move(*bytes);
}

void Provisions::fetch_secrets() const {
  prepared.supplies = must(decode<Supplies>(fetch(Fetch::Kind::Secrets, 0, Obstacle::SecretMissing)));
}

void Provisions::check_mounts() const {
  for (const Mount& mount : step.surroundings.mounts) {
    if (mount.scratch) continue;
    acting_as(prepared.account, [&] { check_writable(mount, open_source(mount)); });
    for (const FolderQuota& quota : mount.source.quotas) {
      const auto use = folder_use(quota.folder, 2s);
      if (!use || use->used < quota.limit) continue;
      throw Obstructed(Obstacle::VolumeFull,
                       text("{}, for {}: {} is full: it holds {}, and its quota is {}", mount.label(),
                            mount.path, quota.folder, use->used, quota.limit));
    }
  }
}

void Provisions::download(const Path& path) const {
  const Fd file = open_file(path, O_RDWR | O_CREAT);
  for (std::uint64_t offset = 0;;) {
    const std::string piece = fetch(Fetch::Kind::Upload, offset, Obstacle::UploadUnusable);
    if (!file || write_all(file.get(), piece) != piece.size())
      throw Failure(system_failure("cannot store its upload").value());
    if (piece.empty()) break;
    offset += piece.size();
  }
  if (digest_of_file(file) != step.surroundings.upload)
    throw Obstructed(Obstacle::UploadUnusable, "the controller's copy of its upload is damaged");
}

void Provisions::fetch_upload() const {
  const Shelf::Item item = Shelf(options.cache)
                               .obtain(
                                   "upload-" + step.surroundings.upload,
                                   [&](const Path& empty) { download(empty / "archive"); }, check());
  const Fd archive = open_file(item.folder / "archive", O_RDONLY);
  // No process of the run has seen it yet, so this is safe to repeat.
  must(remove_tree(prepared.upload()).and_then([&] { return make_folder(prepared.upload()); }));
  hand_over(prepared.upload(), prepared.account);
  const auto unpacked =
      guarded([&] { acting_as(prepared.account, [&] { unpack_upload(archive, prepared.upload()); }); });
  if (!unpacked && unpacked.error().fault != Fault::Storage)
    throw Obstructed(Obstacle::UploadUnusable, unpacked.error().message);
  must(unpacked);
}

void Provisions::resolve_image() const {
  find_tool("runc");
  prepared.digest = Skopeo(step, check()).resolve();
}

std::pair<Container, ImageConfig> Provisions::make_container(const PreparationStep& wanted,
                                                             const std::string& below,
                                                             const ContainerEdits& edits) const {
  PulledImage image = troupe::pull_image(wanted, Shelf(options.cache), options.open_scratch(), check());
  const Container container{.runc = find_tool("runc"),
                            .bundle = joined_path(folder.bundle(), below),
                            .image = image.files,
                            .layer = joined_path(folder.layer(), below)};
  const std::string home = make_bundle(container, prepared, edits);
  // A later entry wins. The image's home is for the image's user, who is usually root.
  Strings& env = image.config.env;
  env.insert(prepared.account ? env.end() : env.begin(), "HOME=" + home);
  env.insert(env.end(), edits.env.begin(), edits.env.end());
  const std::scoped_lock lock(bench.mutex);
  bench.image_holds.push_back(std::move(image.hold));
  return {container, std::move(image.config)};
}

void Provisions::pull_image() const {
  std::vector<std::pair<GpuId, std::string>> cards;
  for (const CardFacts& facts : find_cards()) {
    if (std::ranges::count(step.gpus, facts.card.id) != 0) cards.emplace_back(facts.card.id, facts.uuid);
  }
  const ContainerEdits edits = edits_for_cards(cards);
  std::tie(prepared.container, prepared.image) = make_container(step, "", edits);
  if (!cards.empty()) {
    // The container has no other cards.
    std::vector<GpuId>& visible = prepared.visible_gpus.emplace();
    while (visible.size() < step.gpus.size()) visible.push_back({static_cast<std::uint32_t>(visible.size())});
  }
  const auto registry = [](const std::string& image) { return must(parse_image(image)).registry(); };
  prepared.init.clear();
  for (const std::string& image : step.init_images) {
    PreparationStep other = step;
    if (!image.empty() && image != step.surroundings.image) {
      other.surroundings.image = image;
      if (registry(image) != registry(step.surroundings.image)) other.so_far.supplies.registry_login.clear();
      other.so_far.digest = Skopeo(other, check()).resolve();
    }
    prepared.init.push_back(make_container(other, text("init-{}", prepared.init.size()), edits));
  }
}

}  // namespace troupe
