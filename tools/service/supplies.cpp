#include "persistence/records/catalog.hpp"
#include "persistence/records/indexes.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/formats/task_surroundings.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/posix/worker.hpp"
#include "runtime/uploads/upload_store.hpp"
#include "runtime/views/catalog_view.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {

namespace {

// Only for one who has sent it, or has a recent task with it.
bool has_upload(const Service& service, const UserName& user, const std::string& digest) {
  if (!service.uploads->claim(digest)) return false;
  bool found = service.uploads->was_sent(user, digest);
  const auto snapshot = service.store->snapshot();
  int left = 256;
  scan_index(*snapshot, Index::Upload, {digest}, true, [&](TaskId task) {
    found = found || TaskReader(*snapshot).state(task).value_or(TaskState{}).owner == user;
    return !found && --left > 0;
  });
  return found;
}

void settle_upload(const Service& service, const UserName& owner, std::string& upload,
                   const std::string& known) {
  if (upload.starts_with('/')) {
    throw Failure(Fault::Invalid,
                  "upload: the controller cannot read your folder; send its archive to /api/v1/uploads, and "
                  "write sha256:DIGEST here");
  }
  if (upload.starts_with(upload_prefix)) upload.erase(0, upload_prefix.size());
  if (upload == known ? !service.uploads->claim(upload) : !has_upload(service, owner, upload)) {
    throw Failure(Fault::NotFound,
                  "upload: the controller has no archive of that digest from you; send it again");
  }
}

}  // namespace

void get_upload(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = to_value(UploadView{.complete = has_upload(service, call.who.user, call.subject)})});
}

void post_upload(Service& service, const Call& call, const Reply<Answer>& done) {
  service.files->post([&service, call, query = from_value<UploadQuery>(call.query), done] {
    done(guarded([&] {
      const bool complete =
          service.uploads->append(call.who.user, call.subject, {query.offset}, {query.size}, call.body.text);
      if (complete) record(service, call.trail);
      return Answer{.json = to_value(UploadView{complete})};
    }));
  });
}

void settle_surroundings(Service& service, const UserName& owner, TaskPlan& plan,
                         const std::string& known_upload) {
  Surroundings& around = plan.surroundings;
  if (!around.upload.empty()) settle_upload(service, owner, around.upload, known_upload);
  if (around.mounts.empty() && around.secrets.empty()) return;
  const auto snapshot = service.store->snapshot();
  const Catalog catalog = catalog_of(*snapshot, *service.system->config());
  for (Mount& mount : around.mounts) {
    if (!mount.scratch) must(resolve_mount(mount, owner, catalog));
  }
  for (const std::string& name : around.secrets) {
    if (!read_secret(*snapshot, owner, name)) {
      throw Failure(Fault::NotFound,
                    text("{0} has no secret {1}; add it with `troupe secret add {1}`", owner, name));
    }
  }
}

void supply(Service& service, const NodeName& node, const Fetch& fetch, const Reply<std::string>& done) {
  done(guarded([&] {
    const auto snapshot = service.store->snapshot();
    TaskReader reader(*snapshot);
    const auto state = reader.state(fetch.run.task);
    if (!state || is_final(state->status) || state->attempt != fetch.run.attempt ||
        !reader.ran_on(fetch.run, node)) {
      throw Failure(Fault::Forbidden, "the run is no longer placed on this node");
    }
    const SharedPlan plan = reader.plan(*state);
    if (fetch.kind == Fetch::Kind::Upload)
      return service.uploads->read(plan->surroundings.upload, fetch.offset);
    TaskPlan seen = *plan;
    seen.surroundings = surroundings_of(*plan, plan->role_of(fetch.run.replica));
    return encode(supplies_for(service, *snapshot, *state, seen));
  }));
}

void sweep_uploads(const Service& service) {
  const auto snapshot = service.store->snapshot();
  service.uploads->sweep([&](const std::string& digest) {
    bool used = false;
    scan_index(*snapshot, Index::Upload, {digest}, false, [&](TaskId /*task*/) {
      used = true;
      return false;
    });
    return used;
  });
}

}  // namespace troupe
