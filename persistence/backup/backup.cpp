#include "persistence/backup/backup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "persistence/records/cluster.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/posix/system_ports.hpp"

namespace troupe {

namespace {

namespace fs = std::filesystem;

constexpr const char* manifest = "backup.json";
constexpr Bytes everything{std::numeric_limits<std::int64_t>::max()};

[[noreturn]] void refuse(const std::string& problem) { throw Failure(Fault::Conflict, problem); }

// Logs grow and are deleted meanwhile, so what has vanished is passed over.
void copy_tree(const Path& from, const Path& to) {
  std::error_code error;
  if (fs::is_directory(from, error)) {
    must(make_folder(to));
    for (const auto& entry : fs::directory_iterator(from, error)) {
      copy_tree(entry, to / entry.path().filename());
    }
  } else {
    fs::copy_file(from, to, error);
  }
  if (error && fs::exists(from)) {
    throw Failure(system_failure("cannot copy " + from.string(), error.value()).value());
  }
}

void sync_disk(const Path& folder) {
  const Fd handle = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (!handle || syncfs(handle.get()) != 0) {
    throw Failure(system_failure("cannot sync " + folder.string()).value());
  }
}

// RocksDB would start without its log, and silently lack the latest writes. It writes its options only
// once it has a log; a checkpoint may have none.
Result<> check_write_log(const Path& store) {
  bool opened = false;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(store, absent)) {
    if (entry.path().extension() == ".log") return {};
    opened = opened || entry.path().filename().string().starts_with("OPTIONS");
  }
  if (!opened || fs::exists(store.parent_path() / manifest)) return {};
  return failure(Fault::Storage,
                 "the store in " + store.string() + " is corrupt: its write-ahead log is missing");
}

// Null if there is no store.
Result<std::unique_ptr<Snapshot>> inspect(const Path& store, Bytes checked) {
  auto snapshot = check_write_log(store).and_then([&] { return inspect_rocks_store(store, checked); });
  if (const auto known = snapshot && *snapshot ? check_format(**snapshot) : Result<>{}; !known) {
    refuse(store.string() + ": " + known.error().message);
  }
  return snapshot;
}

std::int64_t bytes_under(const Path& folder) {
  std::int64_t size = 0;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) size += static_cast<std::int64_t>(entry.file_size());
  }
  return size;
}

Value read_manifest(const Path& folder) {
  const auto content = read_file(folder / manifest, 65536);
  if (!content) refuse(text("{} is not a finished backup: {}", folder.string(), content.error().message));
  return must(parse_json(*content, folder / manifest));
}

}  // namespace

void check_store(const Path& folder) {
  if (const auto snapshot = inspect(folder, one_mebibyte * 16); !snapshot) {
    refuse(snapshot.error().message +
           "; it was left as it is, and `troupe admin restore` brings up a backup");
  }
}

void take_backup(DiskStore& store, const Path& home, const Path& folder) {
  if (fs::exists(folder) && (!fs::is_directory(folder) || !fs::is_empty(folder))) {
    refuse(folder.string() + " is not empty; name a new folder");
  }
  for (const char* part : {"store", "keys", "logs", "uploads"}) {
    if (*fs::weakly_canonical(folder).lexically_relative(fs::weakly_canonical(home / part)).begin() != "..") {
      refuse(folder.string() + " is inside what is being backed up; name a folder elsewhere");
    }
  }
  must(make_folder(folder));
  const auto taken = guarded([&] {
    const Time now = wall_time();
    must(make_folder(folder / "store"));
    // RocksDB makes a folder that all may read, so it works inside a private one.
    must(store.checkpoint(folder / "store/copy"));
    for (const auto& entry : fs::directory_iterator(folder / "store/copy")) {
      fs::rename(entry, folder / "store" / entry.path().filename());
    }
    fs::remove(folder / "store/copy");
    // After the store, so that they hold at least what it knows of.
    for (const char* part : {"keys", "logs", "uploads"}) copy_tree(home / part, folder / part);
    sync_disk(folder);
    const Value note = Value::map({{"taken_at", Value::of(to_text(now))},
                                   {"version", Value::of(version())},
                                   {"keys_bytes", Value::number(bytes_under(folder / "keys"))},
                                   {"logs_bytes", Value::number(bytes_under(folder / "logs"))},
                                   {"uploads_bytes", Value::number(bytes_under(folder / "uploads"))}});
    must(replace_file(folder / manifest, to_json(note, JsonStyle::Indented) + "\n"));
  });
  if (taken) return;
  for (const char* part : {"store", "keys", "logs", "uploads"}) std::ignore = remove_tree(folder / part);
  must(taken);
}

Restoration restore_backup(const Path& folder, const Path& home) {
  // The store gets its name last, so a restore that is interrupted can be repeated, and never runs.
  const Path partial = home / "store.partial";
  for (const char* part : {"store", "keys", "logs", "uploads"}) {
    if (fs::exists(home / part) && (!fs::exists(partial) || fs::exists(home / "store"))) {
      refuse(text("{} already has {}/; restore into an empty TROUPE_HOME", home.string(), part));
    }
  }
  const Time taken_at = must(parse_time(read_manifest(folder).at("taken_at").text));
  if (const Verification verified = verify_backup(folder); !verified.problems.empty()) {
    refuse("the backup is damaged, so nothing was restored: " + verified.problems.front());
  }
  if (fs::exists(partial)) {
    for (const Path& part : {home / "keys", home / "logs", home / "uploads", partial})
      must(remove_tree(part));
  }
  copy_tree(folder / "store", partial);
  for (const char* part : {"keys", "logs", "uploads"}) copy_tree(folder / part, home / part);
  Restoration plan;
  {
    const auto store = must(open_rocks_store(partial));
    plan = plan_restoration(*store->snapshot(), taken_at, wall_time());
    std::promise<Result<>> written;
    store->write(std::move(plan.batch), Reply<>([&](const Result<>& result) { written.set_value(result); }));
    must(written.get_future().get());
  }
  sync_disk(home);
  fs::rename(partial, home / "store");
  must(sync_folder(home));
  return plan;
}

Verification verify_home(const Path& folder) {
  const auto snapshot = inspect(folder / "store", everything);
  if (!snapshot) return {.problems = {snapshot.error().message}};
  if (!*snapshot) throw Failure(Fault::NotFound, "there is no store in " + folder.string());
  return verify_store(**snapshot);
}

Verification verify_backup(const Path& folder) {
  Value note = read_manifest(folder);
  Verification result = verify_home(folder);
  // An earlier version's backup has no uploads.
  if (note.at("uploads_bytes").is_null()) note.set("uploads_bytes", Value::number(0));
  for (const std::string part : {"keys", "logs", "uploads"}) {
    const std::string found = std::to_string(bytes_under(folder / part));
    if (const std::string written = note.at(part + "_bytes").text; written != found) {
      result.problems.push_back(
          text("{}/ has {} bytes, and was written with {}", part, found, printable(written)));
    }
  }
  return result;
}

}  // namespace troupe
