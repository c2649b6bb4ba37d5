#include "persistence/backup/backup.hpp"
#include "persistence/logs/file_log_store.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/memory/memory_log_store.hpp"
#include "runtime/memory/memory_store.hpp"
#include "tests/ports/rig.hpp"

namespace troupe {
namespace {

Strings keys_in(const Snapshot& snapshot, const Range& range, std::size_t most = 99) {
  Strings found;
  snapshot.scan(range, [&](std::string_view key, std::string_view /*value*/) {
    found.emplace_back(key);
    return found.size() < most;
  });
  return found;
}

}  // namespace

TEST_CASE("the Store contract") {
  Rig rig;
  const bool real = GENERATE(true, false);
  CAPTURE(real);
  const std::unique_ptr<Store> store = real
                                           ? std::unique_ptr<Store>(must(open_rocks_store(rig.folder.path())))
                                           : std::make_unique<MemoryStore>(rig.world);
  const auto write = [&](const Batch& batch) {
    REQUIRE(rig.ask([&](const Reply<>& done) { store->write(batch, done); }));
  };
  write({{"a/2", "x"},
         {"a/\xff", ""},
         {"a/1", "old"},
         {"a/1", "new"},
         {"a/3", "x"},
         {"a/3", std::nullopt},
         {"a0", "x"},
         {"a", "x"}});

  const auto before = store->snapshot();
  CHECK(before->get("a/1") == "new");
  CHECK(before->get("a/\xff")->empty());
  CHECK_FALSE(before->get("a/3"));
  CHECK(keys_in(*before, {.prefix = "a/"}) == Strings{"a/1", "a/2", "a/\xff"});
  CHECK(keys_in(*before, {.prefix = "a/", .from = "a/2"}, 1) == Strings{"a/2"});
  CHECK(keys_in(*before, {.prefix = "a/", .backwards = true}, 2) == Strings{"a/\xff", "a/2"});
  CHECK(keys_in(*before, {.prefix = "a/\xff", .backwards = true}) == Strings{"a/\xff"});

  store->write({{"a/1", "newer"}}, {});
  Rig::Inbox<std::optional<std::string>> read(rig);
  store->read([keep = read.callback()](const Snapshot& snapshot) { keep(snapshot.get("a/1")); });
  CHECK(read.next() == "newer");
  CHECK(before->get("a/1") == "new");

  write({{.key = "a/", .sweeping = true}, {"a/9", "x"}});
  CHECK(keys_in(*store->snapshot(), {.prefix = "a"}) == Strings{"a", "a/9", "a0"});
  CHECK(before->get("a/2") == "x");

  CHECK(check_format(*store->snapshot()));
  write({{keys::format, keys::number(store_format + 1)}});
  CHECK_THAT(check_format(*store->snapshot()).error().message, Catch::Contains("newer"));
}

TEST_CASE("a store of a newer version is refused by name, and no file of it changes") {
  Rig rig;
  const Path folder = rig.folder.path();
  REQUIRE(rig.ask([&](const Reply<>& done) {
    must(open_rocks_store(folder))->write({{keys::format, keys::number(store_format + 1)}}, done);
  }));
  const auto files = [&] {
    StringMap contents;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      contents[entry.path()] = must(read_file(entry));
    }
    return contents;
  };
  const StringMap before = files();
  CHECK_THROWS_WITH(check_store(folder), Catch::Contains(folder.string()) && Catch::Contains("newer"));
  CHECK((files() == before));
}

TEST_CASE("the LogStore contract") {
  Rig rig;
  const bool real = GENERATE(true, false);
  CAPTURE(real);
  const RunKey run{.task = {1}, .attempt = {1}};
  FileLogStore files(rig.folder.path());
  LogWriter writer(rig.folder.path(), run);
  MemoryLogStore memory(rig.world);
  LogStore& logs = real ? static_cast<LogStore&>(files) : memory;
  const auto append = [&](std::string_view bytes, Duration at) {
    real ? writer.append(bytes, Time{at}) : memory.append(run, bytes, Time{at});
  };

  CHECK(logs.size(run) == 0);
  CHECK(logs.read(run, 0, 10).bytes.empty());
  Rig::Inbox<bool> grown(rig);
  const Lifetime watch = logs.watch(run.task, [keep = grown.callback()] { keep(true); });
  append("aaa", 1s);
  CHECK(grown.next());
  append("bbb", 2s);
  append("ccc", 3s);
  append("ddd", 4s);

  const LogChunk chunk = logs.read(run, 4, 5);
  CHECK(logs.size(run) == 12);
  CHECK(chunk.bytes == "bbccc");
  REQUIRE(chunk.marks.size() == 2);
  CHECK(chunk.marks[0].time == Time{2s});
  CHECK(chunk.marks[1].offset == 6);

  REQUIRE(rig.ask([&](const Reply<>& done) { logs.remove(run.task, done); }));
  CHECK(logs.size(run) == 0);
}

}  // namespace troupe
