// The C++ client of presentd.
//
//   absl::StatusOr<Client> client = Client::Connect();
//   v1::StartTurnRequest start;
//   start.set_turn("sessions/s/turns/1");
//   absl::StatusOr<v1::StartTurnResponse> started = client->Call<v1::StartTurnResponse>(start);
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "client/cpp/options.h"
#include "client/cpp/transport.h"
#include "present/v1/archive.pb.h"
#include "present/v1/replay.pb.h"

namespace present::client {

// 128 random bits as hexadecimal, fit for any id of the API.
std::string NewId();

struct Watcher {
  // Gets each message, in order, and gives false to end the watch.
  std::function<bool(const v1::WatchResponse&)> on_message;
  // Optional. Told when the stream is lost, once until it is back.
  std::function<void(const absl::Status&)> on_lost;
  // Ends the watch from another thread.
  std::stop_token stop;
};

// Thread-safe, and cheap to copy: copies share a connection. Every method blocks.
class Client {
 public:
  // UNAVAILABLE at once if no daemon is there. From then on the client rides out restarts.
  static absl::StatusOr<Client> Connect(Options options = {});

  // Calls the unary method that takes `request`. After UNAVAILABLE or a try that timed out it tries
  // again, until `Options::deadline`. An empty `request_id` is filled in before the first try, so
  // no write lands twice.
  template <class Reply, class Request>
  absl::StatusOr<Reply> Call(Request request) const {
    if constexpr (requires { request.request_id(); }) {
      if (request.request_id().empty()) request.set_request_id(NewId());
    }
    Reply reply;
    if (absl::Status status = Retry(request, reply); !status.ok()) return status;
    return reply;
  }

  // One try, with the request exactly as given.
  template <class Reply>
  absl::StatusOr<Reply> CallOnce(const Message& request) const {
    Reply reply;
    absl::Status status = transport_->Call(request, reply, transport_->options().attempt_timeout);
    if (!status.ok()) return status;
    return reply;
  }

  // Gives each page of a listing or a search to `on_page`, until it gives false.
  template <class Reply, class Request, class OnPage>
  absl::Status ForEachPage(Request request, OnPage on_page) const {
    do {
      absl::StatusOr<Reply> page = Call<Reply>(request);
      if (!page.ok()) return page.status();
      request.set_page_token(page->next_page_token());
      if (!on_page(*page)) break;
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

  // Gives each reply of a server stream to `on_reply`, whose error ends the call. It is not
  // retried.
  template <class Reply, class OnReply>
  absl::Status ForEachReply(const Message& request, OnReply on_reply) const {
    Reply reply;
    Stream stream(*transport_, MethodPath(request, reply), {}, LogOf(request));
    stream.Write(request);
    stream.CloseWrites();
    while (stream.Read(reply)) {
      if (absl::Status status = on_reply(reply); !status.ok()) return status;
    }
    return stream.Finish();
  }

  // Watches with no repeat and no hole. A stream that breaks or goes silent is resumed from its
  // last cursor, for as long as that takes. OK means that the watched run or the watcher ended it.
  absl::Status Watch(v1::WatchRequest request, const Watcher& watcher) const;

  // Gives each piece of an export to `on_piece`, whose error ends the call. It is not retried:
  // after an error, discard the pieces.
  absl::Status Export(const std::string& name,
                      const std::function<absl::Status(const v1::ExportResponse&)>& on_piece) const;

  // Imports the pieces that `next_piece` gives, up to an empty one. Each must be whole UTF-8
  // characters and well under 8 MiB. Its error cancels the import. `name` may be empty.
  absl::StatusOr<v1::ImportResponse> Import(
      const std::string& name,
      const std::function<absl::StatusOr<std::string>()>& next_piece) const;

 private:
  friend class PreviewStream;

  explicit Client(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  absl::Status Retry(const Message& request, Message& reply) const;

  std::shared_ptr<Transport> transport_;
};

}  // namespace present::client
