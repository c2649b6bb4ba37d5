#include "runtime/remote/uplink.hpp"

#include <sys/prctl.h>

#include "runtime/remote/dialer.hpp"
#include "runtime/rpc/quiet_hang_ups.hpp"

namespace troupe {

namespace {

// With no session the connection just closes, and its client says that the controller does not answer.
void tunnel(Dialer::Line* line, kj::Own<kj::AsyncIoStream> user) {
  if (line == nullptr) return;
  const UserName name = user_at(*user);
  const auto stream = std::make_shared<kj::Own<kj::AsyncIoStream>>(kj::mv(user));
  auto request = line->session.tunnelRequest();
  request.setUser(mapping::view(name.value));
  request.setReplies(pipe_into(stream));
  line->calls.add(request.send().then([stream](capnp::Response<schema::Session::TunnelResults> results) {
    return pump(stream, results.getRequests());
  }));
}

}  // namespace

class Uplink::Parts {
 public:
  void open(UplinkOptions options, Fd users) {
    thread_ = std::jthread([this, options = std::move(options), users = std::move(users)]() mutable {
      prctl(PR_SET_NAME, "uplink");
      const QuietHangUps quiet;
      auto io = kj::setupAsyncIo();
      Dialer dialer(io, io.waitScope, std::move(options), receiver, jobs_.run());
      dialer_ = &dialer;
      kj::Promise<void> accepting = nullptr;
      if (users) {
        accepting = accept_all(io, std::move(users),
                               [&](kj::Own<kj::AsyncIoStream> user) { tunnel(dialer.line(), kj::mv(user)); });
      }
      dialer.run();
      jobs_.close();
    });
  }

  void close() {
    jobs_.close();
    if (thread_.joinable()) thread_.join();
  }

  // Between sessions, the job is dropped.
  void post(std::function<void(Dialer::Line&)> job) {
    jobs_.post([this, job = std::move(job)] {
      if (Dialer::Line* line = dialer_->line()) job(*line);
    });
  }

  Receiver receiver;

 private:
  JobQueue jobs_;
  Dialer* dialer_ = nullptr;
  std::jthread thread_;
};

Uplink::Uplink() : parts_(std::make_unique<Parts>()) {}
Uplink::~Uplink() { close(); }

void Uplink::open(UplinkOptions options, Fd users) { parts_->open(std::move(options), std::move(users)); }
void Uplink::close() { parts_->close(); }
void Uplink::listen(std::function<void(std::string)> receive) { parts_->receiver.set(std::move(receive)); }

void Uplink::send(std::string message) {
  parts_->post(
      [message = std::move(message)](Dialer::Line& line) { line.frames.send(line.session, message); });
}

void Uplink::fetch(const Fetch& fetch, const Reply<std::string>& done) {
  parts_->post([fetch, done](Dialer::Line& line) {
    auto request = line.session.fetchRequest();
    mapping::put(request.initRun(), fetch.run);
    request.setUpload(fetch.kind == Fetch::Kind::Upload);
    request.setOffset(fetch.offset);
    const auto read = [](const capnp::Response<schema::Session::FetchResults>& results) {
      return mapping::get(results.getBytes());
    };
    line.calls.add(relay(request.send(), read, done));
  });
}

void Uplink::ship(std::vector<LogParcel> parcels, const Reply<std::vector<LogReceipt>>& done) {
  parts_->post([parcels = std::move(parcels), done](Dialer::Line& line) {
    auto request = line.session.shipRequest();
    mapping::put_each(request.initParcels(mapping::count(parcels)), parcels, put_parcel);
    const auto read = [](const capnp::Response<schema::Session::ShipResults>& results) {
      return mapping::get_each(results.getReceipts(), [](schema::LogReceipt::Reader each) {
        return LogReceipt{.size = each.getSize(), .unwanted = each.getUnwanted()};
      });
    };
    line.calls.add(relay(request.send(), read, done));
  });
}

}  // namespace troupe
