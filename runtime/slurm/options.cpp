#include "runtime/slurm/options.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

// Each is NAME, or NAME= if it takes a value, or NAME? if it may. A letter and a comma may come first.
constexpr std::string_view of_both =
    "A,account= acctg-freq= b,begin= bb= bbf= D,chdir= workdir= cluster-constraint= M,clusters= cluster= "
    "comment= "
    "C,constraint= container= container-id= container-image= container-mounts= container-workdir= "
    "container-name= "
    "container-env= container-mount-home no-container-mount-home container-remap-root "
    "no-container-remap-root "
    "container-entrypoint no-container-entrypoint container-writable container-readonly container-save= "
    "contiguous "
    "S,core-spec= cores-per-socket= cpu-freq= cpus-per-gpu= c,cpus-per-task= deadline= delay-boot= "
    "d,dependency= "
    "m,distribution= e,error= x,exclude= exclusive? export= extra= B,extra-node-info= gid= gpu-bind= "
    "gpu-freq= "
    "G,gpus= gpus-per-node= gpus-per-socket= gpus-per-task= gres= gres-flags= hint= H,hold i,input= "
    "J,job-name= "
    "L,licenses= mail-type= mail-user= mcs-label= mem= mem-bind= mem_bind= mem-per-cpu= mem-per-gpu= "
    "mincpus= "
    "network= nice? k,no-kill? F,nodefile= w,nodelist= N,nodes= n,ntasks= tasks= ntasks-per-core= "
    "ntasks-per-gpu= "
    "ntasks-per-node= tasks-per-node= ntasks-per-socket= open-mode= o,output= O,overcommit s,oversubscribe "
    "share "
    "p,partition= power= prefer= priority= profile= propagate? q,qos= Q,quiet reboot reservation= segment= "
    "signal= "
    "sockets-per-node= spread-job switches= test-only thread-spec= threads-per-core= t,time= time-min= tmp= "
    "tres-bind= tres-per-task= uid= use-min-nodes v,verbose wckey= ";
constexpr std::string_view of_sbatch =
    "a,array= batch= export-file= get-user-env? ignore-pbs kill-on-invalid-dep= no-requeue parsable requeue "
    "stepmgr "
    "W,wait wait-all-nodes= wrap=";
constexpr std::string_view of_srun =
    "accel-bind= auto-resume= cpu-bind= cpu_bind= X,disable-status epilog= exact I,immediate? jobid= "
    "K,kill-on-bad-exit? l,label mpi= msg-timeout= multi-prog overlap E,preserve-env prolog= pty "
    "quit-on-interrupt "
    "r,relative= resv-ports? slurmd-debug= task-epilog= task-prolog= T,threads= u,unbuffered W,wait=";

struct Known {
  char letter = 0;
  std::string name;
  char takes = 0;  // = or ?
};

std::vector<Known> known_to(SlurmCommand command) {
  std::vector<Known> all;
  for (std::string word :
       split(text("{}{}", of_both, command == SlurmCommand::Sbatch ? of_sbatch : of_srun), ' ')) {
    Known& known = all.emplace_back();
    if (word[1] == ',') known.letter = word.front();
    if (word.ends_with('=') || word.ends_with('?')) known.takes = word.back();
    word.resize(word.size() - (known.takes != 0 ? 1 : 0));
    known.name = word.substr(known.letter != 0 ? 2 : 0);
  }
  return all;
}

const Known& named(const std::string& name, const std::vector<Known>& all) {
  Strings names;
  std::vector<const Known*> longer;
  for (const Known& known : all) {
    if (known.name == name) return known;
    names.push_back(known.name);
    if (!name.empty() && known.name.starts_with(name)) longer.push_back(&known);
  }
  if (longer.size() == 1) return *longer.front();
  throw Failure(Fault::Invalid, text("Slurm has no option {}; the nearest is --{}", in_quotes("--" + name),
                                     nearest(name, names)));
}

std::vector<SlurmOption> take(std::span<const std::string>& words, const std::vector<Known>& all) {
  const auto next = [&](const std::string& option) {
    if (words.empty()) throw Failure(Fault::Invalid, text("--{} needs a value; give it one", option));
    return std::exchange(words, words.subspan(1)).front();
  };
  const std::string word = next("");
  if (word.starts_with("--")) {
    const auto equals = word.find('=');
    const Known& known = named(word.substr(2, equals - 2), all);
    if (equals == std::string::npos) return {{known.name, known.takes == '=' ? next(known.name) : ""}};
    if (known.takes == 0) throw Failure(Fault::Invalid, text("--{} takes no value; remove it", known.name));
    return {{known.name, word.substr(equals + 1)}};
  }
  if (word.size() < 2 || word.front() != '-') {
    throw Failure(
        Fault::Invalid,
        in_quotes(word) + " is no option; put a value with spaces in quotes, and # before a comment");
  }
  std::vector<SlurmOption> options;
  for (std::size_t at = 1; at < word.size(); ++at) {
    const auto known = std::ranges::find(all, word[at], &Known::letter);
    if (known == all.end() || word[at] == 0) {
      throw Failure(Fault::Invalid,
                    text("Slurm has no option {}; a long one has two dashes", in_quotes(word)));
    }
    const std::string rest = known->takes == 0 ? "" : word.substr(at + 1);
    options.push_back({known->name, rest.empty() && known->takes == '=' ? next(known->name) : rest});
    if (known->takes != 0) break;
  }
  return options;
}

}  // namespace

Result<std::vector<SlurmOption>> take_slurm_option(std::span<const std::string>& words,
                                                   SlurmCommand command) {
  static const std::array all{known_to(SlurmCommand::Sbatch), known_to(SlurmCommand::Srun)};
  return guarded([&] { return take(words, all.at(static_cast<std::size_t>(command))); });
}

}  // namespace troupe
