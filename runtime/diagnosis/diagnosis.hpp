#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/text.hpp"
#include "runtime/model/condition.hpp"

// What `troupe doctor` makes of what it sees.
namespace troupe::doctor {

struct PortFacts {
  std::uint16_t number = 0;
  bool for_agents = false;
  std::string obstacle;  // Empty if it is free.
  bool ours = false;     // The controller that answered has it.
};

struct ControllerFacts {
  enum class Kind : std::uint8_t { LocalMode, OwnController, OwnAgent, Service, Remote };
  Kind kind = Kind::LocalMode;
  std::string place;
  std::optional<Error> error;
  bool absent = false;  // Nothing listens in the home.
  std::string version;
};

// Of an address at which agents join.
struct JoinFacts {
  enum class Answer : std::uint8_t { None, Stranger, OtherCluster, Controller };
  std::string address;
  Answer answer = Answer::None;
  std::string obstacle;
};

struct Facts {
  bool root = false;
  std::string missing_library;
  bool jemalloc = false;
  std::string home;
  std::string home_obstacle;
  std::optional<DiskSpace> disk;
  bool disk_runs_programs = true;
  Strings unenforced;
  Strings missing_tools;
  std::string namespace_obstacle;
  std::vector<Card> cards;
  bool cards_watched = false;    // By NVIDIA's library.
  std::size_t cards_on_bus = 0;  // With or without a driver.
  std::string cdi_obstacle;
  std::vector<PortFacts> ports;
  ControllerFacts controller;
  std::vector<JoinFacts> joins;
};

// With a warning Troupe runs, and lacks something. A problem stops it.
enum class Level : std::uint8_t { Ok, Warning, Problem };
constexpr auto names(Level /*tag*/) { return name_list("ok", "warning", "problem"); }

struct Check {
  std::string name;
  Level level = Level::Ok;
  std::string finding;
  std::string fix;  // Empty only if all is well.
};

std::vector<Check> diagnose(const Facts& facts);

}  // namespace troupe::doctor
