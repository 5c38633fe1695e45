#include "tests/bench/replay_load.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "tests/bench/measure.h"

namespace present::bench {
namespace {

using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

void CountEntry(CodedInputStream& in, Tally& tally) {
  const CodedInputStream::Limit outer = in.ReadLengthAndPushLimit();
  std::uint64_t sequence = 0;
  while (const std::uint32_t tag = in.ReadTag()) {
    const int field = Wire::GetTagFieldNumber(tag);
    const int start = in.CurrentPosition();
    Require(field == v1::Entry::kSequenceFieldNumber ? in.ReadVarint64(&sequence)
                                                     : Wire::SkipField(&in, tag),
            "a whole entry");
    if (field == v1::Entry::kResponseFieldNumber || field == v1::Entry::kResponseJsonFieldNumber) {
      tally.response_bytes += in.CurrentPosition() - start;
    }
  }
  in.PopLimit(outer);
  Require(std::cmp_equal(sequence, ++tally.sequence), "entries with no hole and no repeat");
}

// Both replies have the entries first. Gives the second field: a page token, or a bookmark.
std::optional<std::string> Count(std::string_view reply, Tally& tally) {
  CodedInputStream in(reinterpret_cast<const std::uint8_t*>(reply.data()),
                      static_cast<int>(reply.size()));
  std::optional<std::string> second;
  while (const std::uint32_t tag = in.ReadTag()) {
    if (Wire::GetTagFieldNumber(tag) == 1) {
      CountEntry(in, tally);
    } else {
      Require(Wire::GetTagFieldNumber(tag) == 2 && Wire::ReadString(&in, &second.emplace()),
              "only entries, and a token or a bookmark");
    }
  }
  return second;
}

void Listen(const host::Descriptor& events, int socket, epoll_data_t data) {
  epoll_event event{.events = EPOLLIN, .data = data};
  Require(epoll_ctl(events.get(), EPOLL_CTL_ADD, socket, &event) == 0, "a socket to wait for");
}

// Waits until some sockets can be read.
template <class Read>
void ReadReady(const host::Descriptor& events, Read read) {
  std::array<epoll_event, 64> ready;
  const auto patience = static_cast<int>(std::chrono::milliseconds(harness::kPatience).count());
  const int count = epoll_wait(events.get(), ready.data(), ready.size(), patience);
  Require(count != 0, "the server to answer");
  for (int i = 0; i < count; ++i) read(ready[i].data);
}

}  // namespace

Readers::Readers(const harness::Daemon& daemon, int connections)
    : events_(epoll_create1(EPOLL_CLOEXEC)) {
  for (int i = 0; i <= connections; ++i) {
    BareConnection& connection = connections_.emplace_back(daemon);
    Listen(events_, connection.socket(), {.ptr = &connection});
  }
}

Tally Readers::List(v1::ListEntriesRequest request) {
  Tally tally;
  do {
    Call(request, v1::ListEntriesResponse(),
         [&](std::string_view page) { request.set_page_token(Count(page, tally).value_or("")); });
    while (calling_) Step();
  } while (!request.page_token().empty());
  return tally;
}

void Readers::AddWatchers(const v1::WatchRequest& request, int count) {
  for (int i = 0; i < count; ++i) {
    Tally& tally = watchers_.emplace_back(Tally{request.after_sequence()});
    connections_[1 + watchers_.size() % (connections_.size() - 1)].Call(
        client::MethodPath(request, v1::WatchResponse()), request.SerializeAsString(),
        [&tally](std::string_view news) { tally.has_bookmark |= Count(news, tally).has_value(); });
    while (!tally.has_bookmark) Step();
  }
}

void Readers::Publish(const v1::PublishRequest& request) {
  v1::PublishResponse reply;
  Call(request, reply, [&](std::string_view bytes) {
    Require(reply.ParseFromString(std::string(bytes)) && reply.accepted(), "a new entry");
  });
  while (calling_) Step();
  for (const Tally& tally : watchers_) {
    while (tally.sequence < reply.sequence()) Step();
  }
}

std::int64_t Readers::response_bytes() const {
  std::int64_t bytes = 0;
  for (const Tally& tally : watchers_) bytes += tally.response_bytes;
  return bytes;
}

void Readers::Call(const client::Message& request, const client::Message& reply,
                   BareConnection::OnMessage on_reply) {
  calling_ = true;
  connections_.front().Call(client::MethodPath(request, reply), request.SerializeAsString(),
                            [this, on_reply = std::move(on_reply)](std::string_view bytes) {
                              on_reply(bytes);
                              calling_ = false;
                            });
}

void Readers::Step() {
  ReadReady(events_, [](epoll_data_t data) { static_cast<BareConnection*>(data.ptr)->Receive(); });
}

double BareFanOutMilliseconds(int connections, std::size_t bytes) {
  const host::Descriptor events(epoll_create1(EPOLL_CLOEXEC));
  const host::Descriptor listener(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t size = sizeof loopback;
  const int on = 1;
  Require(setsockopt(listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
              bind(listener.get(), address, size) == 0 && listen(listener.get(), 1) == 0 &&
              getsockname(listener.get(), address, &size) == 0,
          "a port");
  std::vector<host::Descriptor> senders, receivers;
  for (int i = 0; i < connections; ++i) {
    const int receiver = receivers.emplace_back(socket(AF_INET, SOCK_STREAM, 0)).get();
    Require(connect(receiver, address, size) == 0, "a connection");
    senders.emplace_back(accept(listener.get(), nullptr, nullptr));
    Listen(events, receiver, {.fd = receiver});
  }
  const std::string message(bytes, 'x');
  std::string buffer = message;
  return MedianMilliseconds(40, [&] {
    const std::jthread sending([&] {
      for (const host::Descriptor& sender : senders) send(sender.get(), message.data(), bytes, 0);
    });
    for (std::size_t left = bytes * connections; left > 0;) {
      ReadReady(events, [&](epoll_data_t data) { left -= recv(data.fd, buffer.data(), bytes, 0); });
    }
  });
}

}  // namespace present::bench
