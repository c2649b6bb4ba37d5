#include "tools/cli/editing.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/processes.hpp"
#include "tools/home/home.hpp"

namespace troupe {

EditedFile::EditedFile(const std::string& content) {
  std::error_code none;
  std::string name = std::filesystem::temp_directory_path(none) / "troupe-clone-XXXXXX.yaml";
  if (!Fd(mkstemps(name.data(), 5))) throw Failure(system_failure("cannot create " + name).value());
  path_ = name;
  must(write_file(path_, content));

  std::string editor = environment_variable("VISUAL");
  if (editor.empty()) editor = environment_variable("EDITOR");
  if (editor.empty()) editor = "vi";
  // The editor may have options, and the shell must not read the path. Its screen is not a result.
  Strings words{"sh", "-c", editor + R"( "$1" >&2)", "sh", name};
  pid_t pid = 0;
  int status = -1;
  if (posix_spawn(&pid, "/bin/sh", nullptr, nullptr, c_strings(words).data(), environ) == 0)
    waitpid(pid, &status, 0);
  if (status == 0) return;
  if (read_file(path_).value_or(content) == content) discard();
  throw Failure(
      Fault::Conflict,
      text("the editor {} failed, so nothing was submitted; EDITOR names another{}", in_quotes(editor),
           std::filesystem::exists(path_) ? ", and your changes are in " + name : ""));
}

void EditedFile::discard() const { unlink(path_.c_str()); }

}  // namespace troupe
