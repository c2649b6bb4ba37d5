#include "runtime/base/format.hpp"
#include "runtime/slurm/notation.hpp"
#include "runtime/slurm/step.hpp"
#include "tests/support/imports.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

using Catch::Contains;

std::string script_with(const std::string& options) {
  return "#!/bin/bash\n#SBATCH " + options + "\nsrun hostname\n";
}

// "NODES: EACH"
std::string layout_of(const std::string& options) {
  Strings roles;
  const Imported task = imported(script_with(options));
  for (const Role& role : task.plan().roles) {
    roles.push_back(text("{}: {} {} {}{}", role.replicas, role.resources.gpus, role.resources.cpus,
                         role.resources.memory / one_mebibyte,
                         role.gpu_models.empty() ? "" : " " + role.gpu_models[0]));
  }
  return join(roles, ", ");
}

std::string placed(const std::string& words, Variables env = {}) {
  env.insert({{"TROUPE_HOSTS", "a,b,c"}, {"SLURM_GPUS_ON_NODE", "4"}});
  const auto step = plan_step(split(words, ' '), env, 1);
  if (!step) return step.error().message;
  std::string nodes;
  for (const StepProcess& each : step->processes) nodes += text("{}", each.node);
  return step->gpus == 0 ? nodes : text("{} with {}", nodes, step->gpus);
}

TEST_CASE("an sbatch script's nodes get their GPUs, CPUs and MiB in every way of asking") {
  const StringMap cases{{"-J x", "1: 0 1 0"},
                        {"-N2 -c 4 --mem 2000", "2: 0 4 2000"},
                        {"--nodes 2 --ntasks-per-node=4 --cpus-per-task=3 --mem-per-cpu=1G", "2: 0 12 12288"},
                        {"-n 16 --ntasks-per-node 8 --gres=gpu:8 --mem=1T  # -N 9", "2: 8 8 1048576"},
                        {"--gres=gpu", "1: 1 1 0"},
                        {"--gres=gpu:a100:2,lscratch:5 --mem-per-gpu=10g", "1: 2 1 20480 a100"},
                        {"-N 2 --gpus-per-node=V100:4 --cpus-per-gpu=6", "2: 4 24 0 V100"},
                        {"-N 2 -n 8 --gpus-per-task=1", "2: 4 4 0"},
                        {"-N 2 -n 3 -c 2 --mem-per-cpu=5", "1: 0 4 20, 1: 0 2 10"},
                        {"-N 4 -G 8", "4: 2 1 0"},
                        {"-N 2 --gpus=3", "1: 2 1 0, 1: 1 1 0"},
                        {"--gpus=16 --gpus-per-node=8", "2: 8 1 0"},
                        {"--gpus=4 --gpus-per-task=2", "1: 4 2 0"},
                        {"-w 'g[01-03]'", "3: 0 1 0"},
                        {"-N 2-4 --mem=0", "2: 0 1 0"},
                        {"-N 4 -n 2", "2: 0 1 0"},
                        {"--cpus-per-t=5 --mem=512K --mem=3GB", "1: 0 5 3072"}};
  for (const auto& [options, layout] : cases) {
    INFO(options);
    CHECK(layout_of(options) == layout);
  }
}

TEST_CASE("Slurm's times, hosts and file names are read as it documents them") {
  const std::map<std::string, Duration> times{
      {"90", 90min},    {"90:30", 90min + 30s}, {"1:02:03", 1h + 2min + 3s},
      {"2-3", 51h},     {"2-3:04", 51h + 4min}, {"0-0:0:5", 5s},
      {"UNLIMITED", {}}};
  for (const auto& [written, time] : times) CHECK(parse_slurm_time(written) == time);
  for (const char* wrong : {"", "1h", "1:2:3:4", "1-2-3", "-5", "1:"}) CHECK_FALSE(parse_slurm_time(wrong));
  CHECK(expand_hosts("g[08-10,3],r[1-2]n[1-2].x") ==
        Strings{"g08", "g09", "g10", "g3", "r1n1.x", "r1n2.x", "r2n1.x", "r2n2.x"});
  for (const char* wrong : {"g[1", "g1]", "g[3-1]", "g[]", "g[0-999][0-999]"})
    CHECK_FALSE(expand_hosts(wrong));
  StringMap env{{"SLURM_JOB_ID", "12"}, {"SLURM_JOB_NAME", "sft"}, {"SLURM_ARRAY_TASK_ID", "7"}};
  CHECK(slurm_file_name("%x/%A_%3a.%%j.%q%", [&](const char* name) { return env[name]; }) ==
        "sft/12_007.%j.%q%");
}

TEST_CASE("an sbatch script's other directives become keys of a task") {
  const Imported task =
      imported(script_with("-J 'my job' -p gpu -A nlp -t 1-12 -x n[1-2] -a 0-9:3%2 -d "
                           "afterok:4:5,afternotok:6,singleton -H --exclusive "
                           "--requeue --signal=B:SIGUSR1@90 -o out/%j.log -D sub --export=NONE,A=1"));
  CHECK(task.warnings.empty());
  CHECK(task.resolved.settings.name == "my job");
  CHECK(task.resolved.settings.time_limit == 36h);
  CHECK(task.resolved.held);
  const TaskPlan& plan = task.plan();
  CHECK(text("{} {} {} {} {}", plan.pool, plan.project, plan.exclude.at(1), plan.array, plan.workdir) ==
        "gpu nlp n2 0-9:3%2 /work/sub");
  CHECK(plan.footprint == Footprint{.spread = true, .exclusive = true});
  CHECK(plan.slurm ==
        SlurmJob{.output = "out/%j.log", .signal = 10, .signal_before = 90s, .signal_shell = true});
  CHECK(
      (plan.recovery.resubmits > 0 && plan.recovery.fatal_codes.size() == 255 && plan.recovery.spares_hangs));
  CHECK((plan.env == StringMap{{"A", "1"}} && !task.request.inherit_env && task.request.singleton));
  CHECK((task.request.after.size() == 3 && task.request.after[2].on == Outcome::Failure));
}

TEST_CASE("what an sbatch script asks in vain is named with its line") {
  const Imported task = imported(
      "#!/bin/sh\n#SBATCH --mail-user=<you>\n  #SBATCH -N 3\n##SBATCH -N 4\necho\n#SBATCH -N 5\nsqueue\n");
  CHECK(task.plan().replica_count() == 1);
  CHECK(split(task.warnings, '\n').size() == 4);
  for (const char* part :
       {"job:2: --mail-user: ignored", "job:3: ignored", "job:6: #SBATCH: ignored", "job:7: squeue"}) {
    CHECK_THAT(task.warnings, Contains(part));
  }
  const StringMap refused{{"--nodes={{ NODES }}", "job:2: --nodes: \"{{ NODES }}\" is an unfilled template"},
                          {"-p <your partition>", "job:2: --partition: \"<your partition>\" is an unfilled"},
                          {"-o $HOME/log", "job:2: --output: \"$HOME\" is an unfilled"},
                          {"--nodez=2", "the nearest is --nodes"},
                          {"--mem=1G --mem-per-cpu=1G", "only one of"},
                          {"-t 1h", "job:2: --time: \"1h\" is not a time"},
                          {"--begin=16:00", "job:2: --begin: it cannot be honoured"},
                          {"-d afterok:1?afterok:2", "job:2: --dependency"},
                          {"-N 3 -w a", "it must list all 3 nodes"},
                          {"-J two words", "\"words\" is no option"}};
  for (const auto& [options, message] : refused)
    CHECK_THAT(refusal_of(script_with(options)), Contains(message));
  CHECK(read_job_file(script_with("-p <partition>"), "job", {"pool"}));
}

TEST_CASE("an sbatch script is the same however it was saved") {
  const std::string clean = script_with("-N 2 -J é");
  const std::string windows = join(split(clean, '\n'), "\r\n");
  std::string wide = "\xFF\xFE";
  for (const char letter : script_with("-N 2 -J \xE9")) wide += {letter, '\0'};
  for (const std::string& saved : {windows, "\xEF\xBB\xBF" + windows, wide}) {
    CHECK(imported(saved).plan() == imported(clean).plan());
    CHECK(imported(saved).resolved.settings.name == "é");
  }
  CHECK(imported("\n" + clean).role().command.script.starts_with("#!/bin/bash\n"));
  CHECK(imported(clean + "# caf\xE9\n").plan().replica_count() == 2);
  CHECK_THAT(refusal_of(clean + "echo caf\xE9\n"), Contains("job:4: this line is not UTF-8"));
}

TEST_CASE("any directives are read or refused as invalid, and a layout has all that was asked for") {
  const Strings names{"-N",
                      "-n",
                      "-c",
                      "--gpus=",
                      "--gpus-per-task=",
                      "--gres=gpu:",
                      "--ntasks-per-node=",
                      "--ntasks-per-gpu=",
                      "--mem-per-cpu=",
                      "--cpus-per-gpu=",
                      "-w n[1-",
                      "-t",
                      "-a",
                      "--gpus-per-socket=",
                      "--signal="};
  const Strings values{"0", "1", "2", "3", "8", "2]", "a:2", "1-3", "", "999999999", "'"};
  check_property(
      [&] {
        Strings options;
        for (int count = pick(1, 4); count > 0; --count)
          options.push_back(*rc::gen::elementOf(names) + *rc::gen::elementOf(values));
        const auto task =
            read_job_file(script_with(join(options, " ")), "job").and_then([](const JobFile& file) {
              return read_task(file.documents.at(0), {.folder = "/", .home = "/"});
            });
        if (!task) RC_ASSERT(task.error().fault == Fault::Invalid);
        if (task) RC_ASSERT(task->resolved.plan.total().cpus >= one_cpu * task->resolved.plan.slurm.tasks);
      },
      1500);
}

TEST_CASE("srun lays its processes out as Slurm does") {
  CHECK(placed("x") == "012");
  CHECK(placed("x", {{"SLURM_NTASKS", "6"}, {"SLURM_NTASKS_PER_NODE", "2"}}) == "001122");
  CHECK(placed("-N1 x", {{"SLURM_NTASKS", "6"}, {"SLURM_NTASKS_PER_NODE", "2"}}) == "00");
  CHECK(placed("--ntasks-per-node=1 x", {{"SLURM_NTASKS", "6"}}) == "012");
  CHECK(placed("-n 4 x") == "0012");
  CHECK(placed("-n4 -m cyclic x") == "0120");
  CHECK(placed("-lK -n1 -N1 -w c x") == "2");
  CHECK(placed("-x a -- x") == "12");
  CHECK(placed("--exclusive -n1 --gres=gpu:1 x") == "1 with 1");
  CHECK(placed("-n 6 x", {{"SLURM_GPUS_PER_TASK", "2"}}) == "001122 with 2");
  CHECK(placed("--gres=gpu:4 x") == "012");
  CHECK_THAT(placed("-N 4 x"), Contains("it asks for 4 nodes, and the job has 3"));
  CHECK_THAT(placed("-n 9 --gpus-per-task=2 x"), Contains("6 GPUs on a node"));
  CHECK_THAT(placed("-w d x"), Contains("is not among the job's nodes"));
  CHECK_THAT(placed("-N 1"), Contains("no command"));
}

TEST_CASE("a process of srun has its own node's variables, and the script's") {
  const Variables sent{{"A", "1"},
                       {"CUDA_VISIBLE_DEVICES", "0"},
                       {"TROUPE_PEERS", "x"},
                       {"TROUPE_INTERFACE", "eth0"},
                       {"GLOO_SOCKET_IFNAME", "eth0"},
                       {"TROUPE_SCRATCH", "/s0"},
                       {"TMPDIR", "/own"}};
  const Variables own{
      {"A", "2"}, {"CUDA_VISIBLE_DEVICES", "5"}, {"GLOO_SOCKET_IFNAME", "ib0"}, {"TMPDIR", "/s1"}};
  CHECK(on_this_node(sent, own) ==
        Variables{
            {"A", "1"}, {"CUDA_VISIBLE_DEVICES", "5"}, {"GLOO_SOCKET_IFNAME", "ib0"}, {"TMPDIR", "/own"}});
}

}  // namespace
}  // namespace troupe
