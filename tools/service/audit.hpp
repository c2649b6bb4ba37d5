#pragma once

#include "tools/service/service.hpp"

namespace troupe {

AuditEntry entry_for(Service& service, const UserName& user, const std::string& origin,
                     std::string_view action, std::string_view subject = "");

// For a change that stores nothing else. Nobody waits for it, so a full disk keeps nobody from acting.
void record(Service& service, const Trail& trail);

// `then` follows once it is stored, or at once if it is no refusal but a failure, whose outcome is not known.
void record_refusal(
    Service& service, AuditEntry entry, const Error& error, const std::function<void()>& then = [] {});

// Passes the answer on, and records it if it is a refusal.
template <class T>
Reply<T> audited(Service& service, const AuditEntry& entry, const Reply<T>& done) {
  return Reply<T>([&service, entry, done](Result<T> result) {
    if (result) {
      done(std::move(result));
      return;
    }
    record_refusal(service, entry, result.error(), [done, error = result.error()] { done(failure(error)); });
  });
}

void list_audit(Service& service, const Call& call, const Reply<Answer>& done);

// Deletes what is older than the cluster's retention.
void sweep_audit(Service& service);

}  // namespace troupe
