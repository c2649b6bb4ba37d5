// bin/troupe of the tarball. It starts the program with the loader and the libraries that lie beside it, and
// sets no variable, since tasks would inherit that.

#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <string>
#include <vector>

namespace {

std::string own_file() {
  std::array<char, PATH_MAX> path{};
  if (realpath("/proc/self/exe", path.data()) != nullptr) return path.data();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over.
  const auto* started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return realpath(started_as, path.data()) != nullptr ? path.data() : started_as;
}

// The loader fills in $ORIGIN, so the folder's name may hold a colon. The user's path may lead to a driver.
std::string library_path() {
  const char* given = secure_getenv("LD_LIBRARY_PATH");
  return given != nullptr && *given != '\0' ? std::string("$ORIGIN:") + given : "$ORIGIN";
}

}  // namespace

int main(int argc, char** argv) {
  const std::string self = own_file();
  const std::string folder = self.substr(0, self.rfind('/') + 1) + "../lib/troupe/";
  // The loader's file is named troupe, and so the process is too.
  std::array<std::string, 6> start{folder + "troupe", "--library-path",      library_path(),
                                   "--argv0",         argc > 0 ? *argv : "", folder + "troupe.bin"};
  std::vector<char*> words;
  words.reserve(start.size() + static_cast<std::size_t>(argc));
  for (std::string& word : start) words.push_back(word.data());
  if (argc > 1) words.insert(words.end(), std::next(argv), std::next(argv, argc));
  words.push_back(nullptr);
  execv(words.front(), words.data());
  const int cause = errno;
  const std::string message =
      "troupe: keep bin/ and lib/ of the tarball together, and link to bin/troupe instead of copying it; "
      "cannot start " +
      start.front();
  errno = cause;
  std::perror(message.c_str());
  return 127;
}
