#include "runtime/machine/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

using Handle = void*;

enum Answer : std::uint8_t { Success = 0, InsufficientSize = 7, GpuIsLost = 15, ResetRequired = 16 };
constexpr unsigned long long xid_events = 8;
constexpr int uncorrected = 1;
constexpr int since_loading = 0;

// These are the application's fault, or tell of memory errors that the card has dealt with.
constexpr std::array<std::uint64_t, 8> harmless_xids{13, 31, 43, 45, 63, 68, 92, 109};

struct Utilization {
  unsigned gpu = 0;
  unsigned memory = 0;
};
struct Memory {
  unsigned long long total = 0;
  unsigned long long free = 0;
  unsigned long long used = 0;
};
struct Event {
  Handle device = nullptr;
  unsigned long long type = 0;
  unsigned long long data = 0;
  std::array<unsigned, 2> instances{};
};

// A function that this version of the library lacks fails.
template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

std::string text_of(const char* function, Handle device) {
  std::array<char, 128> letters{};
  call(function, device, letters.data(), static_cast<unsigned>(letters.size() - 1));
  return letters.data();
}

struct Inventory {
  std::vector<CardFacts> cards;
  std::vector<Handle> handles;  // Null for a card that did not answer.
  Handle events = nullptr;
};

Inventory take_inventory() {
  Inventory all;
  unsigned count = 0;
  if (call("nvmlInit_v2") != Success || call("nvmlDeviceGetCount_v2", &count) != Success) return all;
  call("nvmlEventSetCreate", &all.events);
  for (unsigned index = 0; index < count; ++index) {
    Handle& device = all.handles.emplace_back();
    CardFacts& facts = all.cards.emplace_back(CardFacts{.card = {.id = {index}}});
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) != Success) {
      device = nullptr;
      continue;
    }
    Memory memory;
    call("nvmlDeviceGetMemoryInfo", device, &memory);
    facts.card.memory = {static_cast<std::int64_t>(memory.total)};
    facts.card.model = text_of("nvmlDeviceGetName", device);
    facts.uuid = text_of("nvmlDeviceGetUUID", device);
    if (unsigned minor = 0; call("nvmlDeviceGetMinorNumber", device, &minor) == Success) facts.minor = minor;
    if (all.events != nullptr) call("nvmlDeviceRegisterEvents", device, xid_events, all.events);
  }
  return all;
}

const Inventory& inventory() {
  static const Inventory all = take_inventory();
  return all;
}

void take_events(std::vector<CardSight>& sights) {
  constexpr int most = 64;
  const Inventory& all = inventory();
  Event event;
  for (int taken = 0; taken < most && all.events != nullptr &&
                      call("nvmlEventSetWait_v2", all.events, &event, 0U) == Success;
       ++taken) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(all.handles, event.device) - all.handles.begin());
    if (event.type != xid_events || index == sights.size()) continue;
    sights[index].use.last_xid = event.data;
    if (sights[index].fault.empty() && std::ranges::count(harmless_xids, event.data) == 0)
      sights[index].fault = text("Xid {}", event.data);
  }
}

// Gives the library's answer about the memory.
int read_use(Handle device, CardUse& use) {
  Utilization rates;
  Memory memory;
  const int answer = call("nvmlDeviceGetMemoryInfo", device, &memory);
  if (answer == Success) use.memory = Bytes{static_cast<std::int64_t>(memory.used)};
  if (call("nvmlDeviceGetUtilizationRates", device, &rates) == Success) use.percent = rates.gpu;
  return answer;
}

void look_at(Handle device, CardSight& sight) {
  unsigned long long errors = 0;
  unsigned processes = 0;
  sight.use = {.id = sight.use.id, .last_xid = sight.use.last_xid};
  const int answer = read_use(device, sight.use);
  if (call("nvmlDeviceGetTotalEccErrors", device, uncorrected, since_loading, &errors) == Success)
    sight.use.ecc_errors = errors;
  // With no room for a list, it only says whether there are any.
  sight.has_processes = std::ranges::any_of(
      std::array{"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"},
      [&](const char* function) {
        return call(function, device, &(processes = 0), Handle{}) == InsufficientSize;
      });
  if (!sight.fault.empty()) return;
  if (errors > 0) sight.fault = counted(errors, "uncorrected ECC error");
  if (answer == GpuIsLost) sight.fault = "it has fallen off the bus";
  if (answer == ResetRequired) sight.fault = "it needs a reset";
}

}  // namespace

const std::vector<CardFacts>& nvml_cards() { return inventory().cards; }

std::vector<CardSight> look_at_cards() {
  const std::vector<Handle>& handles = inventory().handles;
  static std::vector<CardSight> sights(handles.size());
  take_events(sights);
  for (std::uint32_t index = 0; index < handles.size(); ++index) {
    sights[index].use.id = {index};
    if (handles[index] != nullptr) look_at(handles[index], sights[index]);
    if (handles[index] == nullptr) sights[index].fault = "the driver cannot reach it";
  }
  return sights;
}

std::vector<CardUse> use_of_cards(const std::vector<GpuId>& gpus) {
  const std::vector<Handle>& handles = inventory().handles;
  std::vector<CardUse> cards;
  for (const GpuId gpu : gpus) {
    if (gpu.value >= handles.size() || handles[gpu.value] == nullptr) continue;
    read_use(handles[gpu.value], cards.emplace_back(CardUse{.id = gpu}));
  }
  return cards;
}

}  // namespace troupe
