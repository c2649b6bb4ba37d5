#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/memory/memory_log_store.hpp"
#include "runtime/monitoring/log_merger.hpp"
#include "tests/support/property.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/terminal_filter.hpp"

namespace troupe {
namespace {

struct Logs {
  void write(std::uint32_t replica, const std::string& bytes) {
    store.append({.replica = {replica}}, bytes, now += 1ms);
  }

  LogMerger open(std::uint32_t replicas, const LogFilter& filter = {}, bool follow = false) {
    std::vector<RunKey> runs(replicas);
    for (std::uint32_t index = 0; index < replicas; ++index) runs[index].replica = {index};
    printer = LogPrinter(replicas > 1, false);
    return {store, runs, filter, replicas > 1, follow};
  }

  std::string drain(LogMerger& merger, bool last) {
    std::string out;
    while (merger.pump([&](const RunKey& run, const LogPiece& piece) { printer.print(out, run, piece); },
                       last)) {
    }
    if (last) printer.finish(out);
    return out;
  }

  std::string read(std::uint32_t replicas, const LogFilter& filter = {}) {
    LogMerger merger = open(replicas, filter);
    return drain(merger, true);
  }

  World world{1};
  MemoryLogStore store{world};
  LogPrinter printer{false, false};
  Time now;
};

}  // namespace

TEST_CASE("replicas' lines are merged whole, in the order they were begun") {
  Logs logs;
  logs.write(1, "first\nsec");
  logs.write(0, "third\n");
  logs.write(1, "ond\nno end");
  CHECK(logs.read(2) == "[1] first\n[1] second\n[0] third\n[1] no end\n");
  CHECK(logs.read(2, {.tail = 1}) == "[0] third\n[1] no end\n");
  CHECK(logs.read(2, {.grep = "ir"}) == "[1] first\n[0] third\n");
}

TEST_CASE("a follower holds back half a line, but not a progress bar") {
  Logs logs;
  LogMerger merger = logs.open(2, {}, true);
  logs.write(0, "half");
  CHECK(logs.drain(merger, false).empty());
  logs.write(1, "\r10%");
  CHECK(logs.drain(merger, false) == "[1] \r[1] 10%");
  logs.write(0, " done\n");
  CHECK(logs.drain(merger, false) == "\n[0] half done\n");
}

TEST_CASE("one replica's log is its bytes, and tail and grep agree with the plain way") {
  check_property([] {
    Logs logs;
    Strings lines;
    for (int count = pick(0, 12); count > 0; --count) {
      lines.push_back(
          std::string(pick(0, 3) == 0 ? pick(0, 40000) : pick(0, 3), static_cast<char>(pick(0, 1) * 'x')) +
          "\n");
    }
    if (pick(0, 1) == 0) lines.emplace_back("x unfinished");
    const std::string all = join(lines, "");
    for (std::size_t at = 0, size = 0; at < all.size(); at += size) {
      logs.write(0, all.substr(at, size = pick(1, 30000)));
    }
    RC_ASSERT(logs.read(1) == all);

    const LogFilter filter{.grep = pick(0, 1) == 0 ? "" : "x", .tail = pick(0, 6)};
    std::erase_if(lines,
                  [&](const std::string& line) { return line.find(filter.grep) == std::string::npos; });
    while (lines.size() > *filter.tail) lines.erase(lines.begin());
    RC_ASSERT(logs.read(1, filter) == join(lines, ""));
  });
}

TEST_CASE("a table fits its terminal, whatever is in its cells") {
  check_property([] {
    const auto cell = [] {
      return join(
          *rc::gen::container<Strings>(rc::gen::element<std::string>("a", "訓", "é", " ", "\x1b", "\n")), "");
    };
    const Style style{.width = pick(20, 120)};
    const std::string table = render_table(
        {{.title = "ID"}, {.title = "NAME", .elastic = true}, {.title = "POOL", .dispensable = 1}},
        {{"1", cell(), cell()}, {"22", cell(), cell()}}, style);
    RC_ASSERT(split(table, '\n').size() == 4U);
    for (const auto& line : split(table + wrap("Why  ", cell(), style), '\n')) {
      RC_ASSERT(display_width(line) <= *style.width);
      RC_ASSERT(printable(line) == line);
    }
  });
  CHECK(render_table({{.title = "A"}, {.title = "B"}}, {{"訓練", "1"}, {"x", "2"}}, {}) ==
        "A     B\n訓練  1\nx     2\n");
}

TEST_CASE("a terminal gets a program's colours, and none of its other control sequences") {
  const std::string written = "\x1b[31mré\x1b[0m\r\x1b]0;title\a\x1b[2J\xff\n";
  const std::size_t cut = GENERATE_COPY(range<std::size_t>(0, written.size()));
  TerminalFilter filter;
  std::string shown = filter.feed(written.substr(0, cut));
  shown += filter.feed(written.substr(cut));
  CHECK(shown == "\x1b[31mré\x1b[0m\r\\x1b]0;title\\x07\\x1b[2J\\xff\n");
}

TEST_CASE("JSON output is valid and printable, whatever its text") {
  check_property([](const std::string& bytes) {
    const std::string json = to_json(Value::of(bytes));
    RC_ASSERT(printable(json) == json);
    RC_ASSERT((must(parse_json(json, "output")).text == bytes) == is_utf8(bytes));
  });
}

}  // namespace troupe
