#include <catch2/catch.hpp>

#include "runtime/access/catalog_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/formats/cdi_file.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/images/skopeo.hpp"
#include "runtime/shim/masker.hpp"
#include "runtime/tls/vault.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {

namespace {

using Catch::Contains;

std::string letters(std::string_view alphabet, int least, int most) {
  std::string drawn;
  for (int left = pick(least, most); left > 0; --left)
    drawn += alphabet.at(static_cast<std::size_t>(pick(0, static_cast<int>(alphabet.size()) - 1)));
  return drawn;
}

TEST_CASE("a masked stream has no secret, wherever it is cut") {
  check_property([] {
    const Strings secrets{letters("ab", 4, 6), letters("abc", 4, 9)};
    const std::string stream =
        letters("abc\n", 0, 20) + secrets[0] + letters("abc", 0, 9) + secrets[1] + letters("ab", 0, 5);
    Masker masker(secrets);
    std::string out;
    for (std::size_t at = 0; at < stream.size();) {
      const std::string piece = stream.substr(at, static_cast<std::size_t>(pick(1, 7)));
      out += masker.pass(piece);
      at += piece.size();
    }
    out += masker.pass("", true);
    RC_ASSERT(out == Masker(secrets).pass(stream, true));
    for (const std::string& secret : secrets) RC_ASSERT(out.find(secret) == std::string::npos);
  });
  CHECK(Masker({"secret"}).pass("a sec", true) == "a sec");
}

TEST_CASE("a sealed secret opens only with its key and its label") {
  const TemporaryFolder folder;
  const std::string sealed = Vault(folder.path() / "key").seal("value", "ana");
  Vault again(folder.path() / "key");
  CHECK(again.open(sealed, "ana") == "value");
  CHECK(again.seal("value", "ana") != sealed);
  CHECK_THROWS_AS(again.open(sealed, "bo"), Failure);
  CHECK_THROWS_AS(again.open(sealed.substr(1), "ana"), Failure);
  CHECK_THROWS_AS(Vault(folder.path() / "other").open(sealed, "ana"), Failure);
}

TEST_CASE("a mount never reaches past its grant") {
  check_property([] {
    const auto folder = [] { return tidy_path("./" + letters("ab//", 0, 6)).value_or(""); };
    const auto grant = [] {
      return std::map<std::string, Access>{{pick(0, 1) == 0 ? "ana" : "bo", static_cast<Access>(pick(0, 1))}};
    };
    const Volume volume{
        {.users = grant()}, "v", "/v", {{{.users = grant()}, folder()}, {{.users = grant()}, folder()}}};
    Mount mount{.name = "v", .subpath = folder(), .path = "/data"};
    if (pick(0, 1) == 0) mount.access = static_cast<Access>(pick(0, 1));
    const auto grants = [&](const std::string& path, Access wanted) {
      const auto enough = [&](const FolderRules& rules) {
        return rules.users.contains("ana") && rules.users.at("ana") >= wanted;
      };
      return enough(volume) || std::ranges::any_of(volume.directories, [&](const VolumeDirectory& each) {
               return enough(each) && path_below(each.path, path);
             });
    };
    const bool allowed = grants(mount.subpath, mount.access.value_or(Access::Read));
    RC_ASSERT(resolve_mount(mount, {"ana"}, {.volumes = {volume}}).has_value() == allowed);
    if (!allowed) return;
    RC_ASSERT(grants(mount.source.fence, *mount.access));
    RC_ASSERT(mount.source.path() == joined_path("/v", mount.subpath));
  });
}

TEST_CASE("images are named as people name them") {
  const std::string digest = "@sha256:" + std::string(64, 'a');
  for (const auto& [written, registry, again] : std::vector<std::array<std::string, 3>>{
           {"ubuntu", "docker.io", "ubuntu"},
           {"team/train:1.4", "docker.io", "team/train:1.4"},
           {" DOCKER://Registry.example.com:5000/a/b:V1 ", "registry.example.com:5000",
            "Registry.example.com:5000/a/b:V1"},
           {"localhost/a:1" + digest, "localhost", "localhost/a" + digest}}) {
    CHECK(must(parse_image(written)).registry() == registry);
    CHECK(must(parse_image(written)).written() == again);
  }
  for (const char* wrong :
       {"", "Upper", "a:", "a//b", "-x", "a@sha256:00", "oci:", "docker-daemon:a:1", "dir:/x", "a b"})
    CHECK_FALSE(parse_image(wrong));
  CHECK(task_from("image: oci:./images/a:1").plan.surroundings.image == "oci:/work/images/a:1");
}

TEST_CASE("skopeo's words are not confused with the image's") {
  const ImageName name = must(parse_image("registry.example.com/timeout/denied:forbidden"));
  const auto obstacle = [&](const std::string& cause) {
    return explain_failure(text(R"(level=fatal msg="Error parsing image name \"docker://{}\": {}")",
                                name.written(), cause),
                           name)
        .obstacle;
  };
  CHECK(obstacle("reading manifest forbidden in registry.example.com/timeout/denied: manifest unknown") ==
        Obstacle::ImageNotFound);
  CHECK(obstacle("unauthorized: authentication required") == Obstacle::ImageDenied);
  CHECK(obstacle("dial tcp 192.0.2.1:443: i/o timeout") == Obstacle::RegistryUnreachable);
  CHECK(obstacle("pinging container registry: http: server gave HTTP response to HTTPS client") ==
        Obstacle::RegistryUntrusted);
  CHECK(obstacle("something new") == Obstacle::ImageUnusable);
}

TEST_CASE("wrong surroundings are refused with their place and the fix") {
  for (const auto& [keys, words] :
       StringMap{{"mounts: [{path: /a}]", "mounts[0]: give it exactly one"},
                 {"mounts: [{volume: v, path: data}]", "mounts[0].path: \"data\" is not an absolute path"},
                 {"mounts: [{volume: v, path: /a}, {model: m, path: /a/}]", "mounts[1]: two mounts"},
                 {"mounts: [{volume: v, path: //proc/1}]", "system directory"},
                 {"mounts: [{volume: v, subpath: a/../../b, path: /a}]", "leaves its volume"},
                 {"secrets: [A]\nenv: {A: 1}", "in `env` too"},
                 {"ports: {a-b: 0, a_b: 0}", "of another port"},
                 {"health_check: {port: http}", "one of `ports`"},
                 {"ports: {http: 0}\nhealth_check: {path: \"/a\\r\\nb\"}", "percent-encoded"},
                 {"debug_hold: 1m", "only a Ray cluster"},
                 {"type: tensorflow\nroles: {ps: {}}", "no role trains"},
                 {"type: tensorflow\nroles: {chief: {replicas: 2}}", "only one chief"},
                 {"type: ray\nroles: {head: {replicas: 2}}", "one head"}}) {
    const auto file = try_task("command: x\n" + keys);
    REQUIRE_FALSE(file);
    CHECK_THAT(file.error().message, Contains("task.yaml:") && Contains(words));
  }
}

StringMap variables_of(const std::string& yaml, std::uint32_t replica) {
  Gang gang{.plan = *plan_from(yaml)};
  for (std::uint32_t index = 0; index < gang.plan.replica_count(); ++index) {
    gang.peers.push_back(
        {.address = text("192.0.2.{}", index), .ports = {{static_cast<std::uint16_t>(7000 + index)}}});
  }
  StringMap env;
  for (const std::string& each :
       make_launch(gang, {.key = {.replica = {replica}}}, {"n1"}, {.port = Port{6000}}).env) {
    env[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  }
  return env;
}

TEST_CASE("each framework gets its own variables") {
  CHECK(
      variables_of("type: tensorflow\nroles: {ps: {}, worker: {replicas: 2}, Chief: {}}", 2)["TF_CONFIG"] ==
      R"({"cluster":{"chief":["192.0.2.0:7000"],"worker":["192.0.2.1:7001","192.0.2.2:7002"],"ps":["192.0.2.3:7003"]},"task":{"type":"worker","index":1}})");
  StringMap jax = variables_of("type: jax\nreplicas: 3", 2);
  CHECK(Strings{jax["JAX_COORDINATOR_ADDRESS"], jax["JAX_NUM_PROCESSES"], jax["JAX_PROCESS_ID"]} ==
        Strings{"192.0.2.0:6000", "3", "2"});
  CHECK_FALSE(variables_of("type: mpi\nreplicas: 2", 1).contains("RANK"));
  const SharedPlan ray = plan_from("type: ray\nreplicas: 3\ndebug: true");
  CHECK(Strings{ray->role_of({0}).name, ray->role_of({2}).name, ray->role_of(*decider_of(*ray)).name} ==
        Strings{"head", "worker", "submitter"});
  CHECK(ray->debug_hold == 600s);
}

TEST_CASE("a CDI file reads the same however it was saved") {
  const auto paths = [](const std::string& content) {
    const CdiFile file = must(read_cdi(content, "nvidia.yaml"));
    return Strings{file.kind, file.devices.at("0").mounts.at(0).host_path};
  };
  CHECK(paths("\xEF\xBB\xBFkind: NVIDIA.com/gpu\r\n\r\ndevices:\r\n- name: 0\r\n  containerEdits: "
              "{deviceNodes: [{path: /dev/a}]}\r\n") == Strings{"nvidia.com/gpu", "/dev/a"});
  CHECK(
      paths(
          R"({"kind": "nvidia.com/gpu", "devices": [{"name": "0", "containerEdits": {"deviceNodes": [{"path": "/dev/a"}]}}]})") ==
      Strings{"nvidia.com/gpu", "/dev/a"});
  CHECK_THAT(read_cdi("kind: a/b\ndevices:\n- containerEdits: {}", "nvidia.yaml").error().message,
             Contains("nvidia.yaml:3") && Contains("\"name\" is missing"));
}

}  // namespace

}  // namespace troupe
