#include "runtime/model/obstacle.hpp"

#include <array>

namespace troupe {

namespace {

struct Row {
  Reason reason;
  const char* advice;
};

// In the order of Obstacle.
constexpr std::array<Row, names(Obstacle{}).size()> rows{{
    {Reason::StartFailed, ""},
    {Reason::ImagePull, "Check the image's name and tag, or its path on the node."},
    {Reason::ImagePull,
     "Give it credentials, as USER:PASSWORD on stdin: troupe secret add NAME --registry HOST"},
    {Reason::ImagePull, "Check the registry's name and port, and that the node can reach it."},
    {Reason::ImagePull,
     "An administrator adds its authority to /etc/containers/certs.d on the nodes, or, for plain HTTP, marks "
     "it insecure in /etc/containers/registries.conf."},
    {Reason::ImagePull, "Build or push the image again, for Linux and the node's processor."},
    {Reason::ContainerRuntime,
     "An administrator installs runc, skopeo and umoci on that node; or run without an image."},
    {Reason::ContainerRuntime,
     "The node must allow mount namespaces and overlayfs, and without root, user namespaces. Its scratch "
     "folders must be on a local disk: see `troupe agent --scratch`."},
    {Reason::ContainerRuntime,
     "An administrator runs, on that node: nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml"},
    {Reason::Mount,
     "Mount the volume's file system on that node, or correct its path: troupe volume show NAME"},
    {Reason::Mount,
     "Create that folder, or correct the subpath. With `access: rw`, a volume's subpath is created."},
    {Reason::Mount,
     "Use a subpath that is no link to elsewhere, or mount the volume that the link leads to."},
    {Reason::Mount, "Give the task's owner access to that folder on the file system itself."},
    {Reason::Mount, "Mount it with `access: r`, or have its file system made writable on that node."},
    {Reason::Mount, "Delete files there, or have an administrator add space or raise the quota."},
    {Reason::Mount,
     "Choose another `path`, such as /data. Mounts need Linux 5.12, and root or user namespaces."},
    {Reason::StartFailed, "Add it again with `troupe secret add`, and resubmit the task."},
    {Reason::StartFailed, "Submit the task again with `troupe submit`, which packs the folder anew."},
    {Reason::StartFailed, "Use port 0, which picks a free one, and read it from TROUPE_PORT_NAME."},
    {Reason::HealthCheck, "Check its port and path against the log, or give health_check a longer timeout."},
    {Reason::HealthCheck, "Read the end of its log, to see why it stopped answering."},
    {Reason::StartFailed, "Upgrade that node's agent, or keep the task off it with --exclude."},
    {Reason::StartFailed, "Ask that node's administrator, or keep the task off it with --exclude."},
}};

}  // namespace

Reason reason_of(Obstacle obstacle) { return rows.at(static_cast<std::size_t>(obstacle)).reason; }

std::string advice_for(Obstacle obstacle) { return rows.at(static_cast<std::size_t>(obstacle)).advice; }

}  // namespace troupe
