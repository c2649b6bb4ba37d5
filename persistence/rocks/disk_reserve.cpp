#include "persistence/rocks/disk_reserve.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace troupe {
namespace {

constexpr Bytes ballast = one_mebibyte * 2;
constexpr Bytes low = one_mebibyte * 3;

}  // namespace

void DiskReserve::adjust() {
  const Bytes free = free_space(folder_);
  if (free < one_mebibyte) {
    unlink((folder_ / "ballast").c_str());
    held_ = false;
  } else if (!held_ && free > low + ballast) {
    const Fd file = open_file(folder_ / "ballast", O_WRONLY | O_CREAT);
    held_ = file && posix_fallocate(file.get(), 0, ballast.value) == 0;
  }
}

bool DiskReserve::nearly_full() const { return free_space(folder_) < low; }

}  // namespace troupe
