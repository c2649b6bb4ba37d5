// Stands in for NVIDIA's management library. The folder that STAND_IN_GPUS names has a file `count`, and for
// card N the optional files N.percent, N.processes, N.ecc, N.lost and N.xid. An Xid is reported once.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

enum Answer : std::uint8_t { Success = 0, InsufficientSize = 7, Timeout = 10, GpuIsLost = 15 };

struct Card {
  unsigned index = 0;
};

struct Event {
  Card* device;
  unsigned long long type;
  unsigned long long data;
};

std::array<Card, 16> cards;

std::filesystem::path file(const std::string& name) {
  return std::filesystem::path(secure_getenv("STAND_IN_GPUS")) / name;
}

std::filesystem::path file(const Card* card, const char* kind) {
  return file(std::to_string(card->index) + "." + kind);
}

unsigned number(const std::filesystem::path& path) {
  unsigned value = 0;
  std::ifstream(path) >> value;
  return value;
}

int give(const std::string& text, char* out, unsigned size) {
  std::copy_n(text.c_str(), std::min<std::size_t>(text.size() + 1, size), out);
  return Success;
}

template <class T>
int give(T* out, const T& value) {
  *out = value;
  return Success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return Success; }
int nvmlDeviceGetCount_v2(unsigned* count) { return give(count, number(file("count"))); }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Card** card) {
  return give(card, &(cards.at(index) = {index}));
}
int nvmlDeviceGetName(Card* /*card*/, char* name, unsigned size) { return give("Stand-in H100", name, size); }
int nvmlDeviceGetUUID(Card* card, char* uuid, unsigned size) {
  return give("GPU-" + std::to_string(card->index), uuid, size);
}
int nvmlDeviceGetMinorNumber(Card* card, unsigned* minor) { return give(minor, card->index); }

int nvmlDeviceGetMemoryInfo(Card* card, std::array<unsigned long long, 3>* memory) {
  return number(file(card, "lost")) != 0 ? GpuIsLost
                                         : give(memory, {80ULL << 30U, 79ULL << 30U, 1ULL << 30U});
}

int nvmlDeviceGetUtilizationRates(Card* card, std::array<unsigned, 2>* rates) {
  return give(rates, {number(file(card, "percent")), 0});
}

int nvmlDeviceGetTotalEccErrors(Card* card, int kind, int /*counter*/, unsigned long long* count) {
  return give(count, kind == 1 ? number(file(card, "ecc")) : 0ULL);
}

int nvmlDeviceGetComputeRunningProcesses_v3(Card* card, unsigned* count, void* /*list*/) {
  *count = number(file(card, "processes"));
  return *count == 0 ? Success : InsufficientSize;
}

int nvmlEventSetCreate(void** set) { return give(set, static_cast<void*>(&cards)); }
int nvmlDeviceRegisterEvents(Card* /*card*/, unsigned long long /*types*/, void* /*set*/) { return Success; }

int nvmlEventSetWait_v2(void* /*set*/, Event* event, unsigned /*milliseconds*/) {
  for (Card& card : cards) {
    const unsigned xid = number(file(&card, "xid"));
    if (xid != 0 && std::filesystem::remove(file(&card, "xid")))
      return give(event, {.device = &card, .type = 8, .data = xid});
  }
  return Timeout;
}
}
// NOLINTEND(readability-identifier-naming)
