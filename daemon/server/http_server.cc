// The only file that includes Asio and Beast, which are slow to compile. It uses Beast's parser
// without its streams, so that each kind of socket instantiates one read and one write.
#include "daemon/server/http_server.h"

#include <fmt/core.h>

#include <array>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <list>
#include <thread>

#include "absl/time/clock.h"
#include "daemon/local/address.h"
#include "daemon/server/descriptors.h"

namespace present::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Completion = std::function<void(error_code, std::size_t)>;

constexpr std::size_t kMaxHeadBytes = 32 << 10;
constexpr std::size_t kBodyStepBytes = 1 << 20;
constexpr Clock::time_point kNever = Clock::time_point::max();

std::string_view View(boost::beast::string_view text) { return {text.data(), text.size()}; }

class Connection;

// What connections share. Only `io` is thread-safe.
struct Port {
  const std::string& Date() {
    const absl::Time now = absl::FromTimeT(std::time(nullptr));
    if (std::exchange(dated, now) != now) {
      date = absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", now, absl::UTCTimeZone());
    }
    return date;
  }

  HttpServer::Options options;
  // Shared with what may answer after the server has gone.
  std::shared_ptr<asio::io_context> io = std::make_shared<asio::io_context>(1);
  HttpRouter route;
  // Oldest first.
  std::list<std::shared_ptr<Connection>> connections;
  bool stopping = false;
  absl::Time dated;
  std::string date;
};

// NOLINTBEGIN(bugprone-unused-return-value): Asio also returns the error code that it is given.

// Serves one request at a time. It always has a read under way, to see its client go.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Port& port, tcp::socket socket) : port_(port), socket_(std::move(socket)) {}

  void Start() {
    place_ = port_.connections.insert(port_.connections.end(), shared_from_this());
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    local_address_ = socket_.local_endpoint(ignored).address().to_string();
    // An IPv4 client of a listener on [::].
    if (local_address_.starts_with("::ffff:")) local_address_.erase(0, 7);
    Enter(Phase::kIdle, port_.options.timeout);
    if (port_.options.tls == nullptr) return Read();
    asio::ssl::context context(port_.options.tls->Context().release());
    tls_.emplace(socket_, context);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](error_code error) { self->Shaken(error); });
  }

  bool has_call() const { return exchange_ && phase_ != Phase::kBody; }

  void Stop() {
    if (phase_ == Phase::kIdle || phase_ == Phase::kHead || phase_ == Phase::kLingering) {
      return Close();
    }
    // The gate has ended an endless stream, but a watcher that has stopped reading cannot be told.
    stop_by_ = Clock::now() + (exchange_ && exchange_->endless ? 500ms : 10'000ms);
    Arm();
  }

  void Close() {
    if (std::exchange(phase_, Phase::kClosed) == Phase::kClosed) return;
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    DropExchange();
    port_.connections.erase(place_);
  }

 private:
  enum class Phase { kIdle, kHead, kBody, kWaiting, kSending, kLingering, kClosed };

  void Shaken(error_code error) {
    if (!error) return Read();
    if (phase_ == Phase::kClosed || error.category() != asio::error::get_ssl_category() ||
        ERR_GET_REASON(error.value()) != SSL_R_HTTP_REQUEST) {
      return Close();
    }
    tls_.reset();
    Refuse(absl::InvalidArgumentError("this port speaks TLS: use https://"));
  }

  void Enter(Phase phase, std::optional<Clock::duration> limit) {
    phase_ = phase;
    limit_ = limit ? Clock::now() + *limit : kNever;
    Arm();
  }

  // Most limits move later with each request, so the timer is only ever moved earlier.
  void Arm() {
    const Clock::time_point due = std::min({limit_, deadline_, stop_by_});
    if (due >= armed_ || phase_ == Phase::kClosed) return;
    timer_.expires_at(armed_ = due);
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (!cancelled && self->phase_ != Phase::kClosed) self->CheckTime();
    });
  }

  void CheckTime() {
    armed_ = kNever;
    const Clock::time_point now = Clock::now();
    if (now >= stop_by_) return Close();
    if (now >= limit_) {
      if (phase_ != Phase::kHead && phase_ != Phase::kBody) return Close();
      const absl::Status slow = absl::DeadlineExceededError("the request came too slowly");
      exchange_ ? Fail(slow) : Refuse(slow, 408);
    } else if (now >= deadline_) {
      deadline_ = kNever;
      Fail(absl::DeadlineExceededError("the call has outlasted its connect-timeout-ms"));
    }
    Arm();
  }

  void Read() {
    if (reading_ || at_end_ || phase_ == Phase::kClosed || in_.size() >= kMaxHeadBytes) return;
    reading_ = true;
    Completion done = [self = shared_from_this()](error_code error, std::size_t size) {
      self->reading_ = false;
      self->at_end_ = error.failed();
      self->in_.append(self->incoming_.data(), size);
      self->Advance();
    };
    tls_ ? tls_->async_read_some(asio::buffer(incoming_), std::move(done))
         : socket_.async_read_some(asio::buffer(incoming_), std::move(done));
  }

  // Does what can be done with the bytes at hand.
  void Advance() {
    if (phase_ == Phase::kIdle && !in_.empty()) Enter(Phase::kHead, port_.options.timeout);
    if (phase_ == Phase::kHead) TakeHead();
    if (phase_ == Phase::kBody) TakeBody();
    if (phase_ == Phase::kLingering) in_.clear();
    // A client may close its half and still await a reply, but not one that never ends.
    const bool owes_reply = (phase_ == Phase::kWaiting || phase_ == Phase::kSending) &&
                            !(exchange_ && exchange_->endless);
    at_end_ && !owes_reply ? Close() : Read();
  }

  void TakeHead() {
    const std::size_t end = in_.find("\r\n\r\n");
    if (end > kMaxHeadBytes - 4) {
      if (in_.size() < kMaxHeadBytes) return;
      return Refuse(absl::ResourceExhaustedError("the request's headers are over 32 KiB"), 431);
    }
    parser_.emplace();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(UINT64_MAX);
    error_code error;
    in_.erase(0, parser_->put(asio::const_buffer(in_.data(), end + 4), error));
    const auto& head = parser_->get();
    if (error || !parser_->is_header_done() || head.count(http::field::host) != 1 ||
        head.count(http::field::transfer_encoding) != (parser_->chunked() ? 1 : 0)) {
      parser_.reset();
      return Refuse(absl::InvalidArgumentError("this is not an HTTP/1.1 request with one Host"));
    }
    const std::string_view target = View(head.target());
    HttpRequest request{.method = View(head.method_string()),
                        .path = target.substr(0, target.find('?')),
                        .body_bytes = parser_->content_length().value_or(0),
                        .local_address = local_address_};
    request.query = target.substr(std::min(request.path.size() + 1, target.size()));
    request.headers.reserve(16);
    for (const auto& field : head) {
      request.headers.emplace_back(View(field.name_string()), View(field.value()));
    }
    Begin(request, port_.route(request));
  }

  void Begin(const HttpRequest& request, HttpRoute route) {
    if (!route.exchange) return Send(route.response);
    headers_ = std::move(route.response.headers);
    exchange_.reset(route.exchange.release(),
                    [io = port_.io, work = asio::make_work_guard(*port_.io)](Exchange* exchange) {
                      asio::dispatch(*io, [exchange] { delete exchange; });
                    });
    exchange_->post = [io = port_.io](auto task) { asio::post(*io, std::move(task)); };
    exchange_->fail = Later(&Connection::Fail);
    if (exchange_->timeout) deadline_ = Clock::now() + *exchange_->timeout;
    body_bytes_ = 0;
    body_time_ = port_.options.timeout;
    Enter(Phase::kWaiting, {});
    std::shared_ptr(exchange_)->Begin(request, Soon(&Connection::Begun));
  }

  void Begun(absl::Status status) {
    if (!status.ok()) return Fail(status);
    if (parser_->get().version() < 11 ||
        !boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
      return AwaitBody();
    }
    out_ = "HTTP/1.1 100 Continue\r\n\r\n";
    Write(&Connection::AwaitBody);
  }

  void AwaitBody() {
    Enter(Phase::kBody, body_time_);
    Advance();
  }

  // Takes what has come of the body out of `in_`. Gives nothing if it is malformed.
  std::optional<std::string> DecodeBody() {
    std::string piece(in_.size(), '\0');
    http::buffer_body::value_type& room = parser_->get().body();
    room.data = piece.data();
    room.size = piece.size();
    error_code error;
    std::size_t used = 0;
    while (!error && used < in_.size() && !parser_->is_done()) {
      used += parser_->put(asio::const_buffer(in_.data() + used, in_.size() - used), error);
    }
    in_.erase(0, used);
    piece.resize(piece.size() - room.size);
    if (error && (error != http::error::need_more || in_.size() >= kMaxHeadBytes)) return {};
    return piece;
  }

  void TakeBody() {
    const std::optional<std::string> piece = DecodeBody();
    if (!piece) {
      malformed_ = true;
      return Fail(absl::InvalidArgumentError("the body's chunks are malformed"));
    }
    if (piece->empty()) {
      if (parser_->is_done()) AskForPart();
      return;
    }
    // The time that the exchange takes over a piece is not the client's.
    body_time_ = limit_ - Clock::now();
    body_bytes_ += piece->size();
    if (body_bytes_ >= kBodyStepBytes) {
      body_bytes_ = 0;
      body_time_ = port_.options.timeout;
    }
    Enter(Phase::kWaiting, {});
    std::shared_ptr(exchange_)->Add(*piece, Soon(&Connection::Added));
  }

  void Added(absl::Status status) { status.ok() ? AwaitBody() : Fail(status); }

  void AskForPart() {
    Enter(Phase::kWaiting, {});
    exchange_->Next(Later(&Connection::SendPart));
  }

  void SendPart(Exchange::Message message) { Send(exchange_->Carry(std::move(message))); }

  // A callback for any thread, that does nothing once this exchange is over. It never runs inline,
  // where its caller may hold a lock.
  template <class Result>
  std::function<void(Result)> Later(void (Connection::*step)(Result), bool may_inline = false) {
    return [io = port_.io, weak = weak_from_this(), serial = serial_, step,
            may_inline](Result result) {
      absl::AnyInvocable<void()> task = [weak, serial, step, result = std::move(result)]() mutable {
        const std::shared_ptr<Connection> self = weak.lock();
        if (self && self->serial_ == serial) (*self.*step)(std::move(result));
      };
      may_inline && io->get_executor().running_in_this_thread() ? task()
                                                                : asio::post(*io, std::move(task));
    };
  }

  // The same, but inline on this thread, which saves a round of the event loop.
  Exchange::Done Soon(void (Connection::*step)(absl::Status)) { return Later(step, true); }

  void Fail(absl::Status status) {
    phase_ == Phase::kSending ? failure_.Update(status) : SendPart(std::move(status));
  }

  void Refuse(const absl::Status& status, int http_status = 0) {
    Send(ErrorResponse(status, http_status));
  }

  void DropExchange() {
    exchange_ = nullptr;
    ++serial_;
    deadline_ = kNever;
    failure_ = absl::OkStatus();
  }

  void AppendHead(const HttpResponse& response) {
    // An early answer keeps its connection if the rest of the request is here already.
    const bool is_whole = parser_ && !malformed_ && DecodeBody() && parser_->is_done();
    const bool is_old = parser_ && parser_->get().version() < 11;
    keep_alive_ = is_whole && !is_old && parser_->keep_alive() && !port_.stopping;
    chunked_ = response.has_more && !is_old;
    out_ = fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\n{}{}", response.status,
                       View(http::obsolete_reason(http::int_to_status(response.status))),
                       port_.Date(), std::exchange(headers_, {}), response.headers);
    if (chunked_) out_ += "Transfer-Encoding: chunked\r\n";
    // Or nginx would hold a stream back until it had a buffer's worth.
    if (response.has_more) out_ += "X-Accel-Buffering: no\r\n";
    if (!response.has_more && response.status != 204 && response.status != 304) {
      out_ += fmt::format("Content-Length: {}\r\n",
                          response.file ? response.file->size() : response.body.size());
    }
    out_ += keep_alive_ ? "\r\n" : "Connection: close\r\n\r\n";
  }

  void Send(const HttpResponse& part) {
    if (!std::exchange(responding_, true)) AppendHead(part);
    if (chunked_) {
      if (!part.body.empty()) {
        out_.append(fmt::format("{:x}\r\n", part.body.size())).append(part.body).append("\r\n");
      }
      if (!part.has_more) out_ += "0\r\n\r\n";
    } else if (!parser_ || parser_->get().method() != http::verb::head) {
      out_ += part.body;
      out_file_ = part.file;
    }
    if (!part.has_more) DropExchange();
    Write(part.has_more ? &Connection::AskForPart : &Connection::EndRequest);
  }

  void Write(void (Connection::*then)()) {
    Enter(Phase::kSending, port_.options.timeout);
    Completion done = [self = shared_from_this(), then](error_code error, std::size_t) {
      // An idle watcher should not hold its largest message.
      std::string().swap(self->out_);
      self->out_file_ = nullptr;
      if (error || self->phase_ == Phase::kClosed) return self->Close();
      self->failure_.ok() ? (*self.*then)() : self->SendPart(self->failure_);
    };
    const std::array<asio::const_buffer, 2> bytes = {
        asio::buffer(out_),
        out_file_ ? asio::const_buffer(asio::buffer(*out_file_)) : asio::const_buffer()};
    tls_ ? asio::async_write(*tls_, bytes, std::move(done))
         : asio::async_write(socket_, bytes, std::move(done));
  }

  void EndRequest() {
    parser_.reset();
    responding_ = false;
    if (port_.stopping) return Close();
    if (keep_alive_) {
      Enter(Phase::kIdle, 3 * port_.options.timeout);
    } else {
      // Closing with bytes unread would reset the connection, and lose the response.
      error_code ignored;
      socket_.shutdown(tcp::socket::shutdown_send, ignored);
      Enter(Phase::kLingering, std::min<Clock::duration>(port_.options.timeout, 5s));
    }
    Advance();
  }

  Port& port_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  std::string local_address_;

  Phase phase_ = Phase::kIdle;
  asio::steady_timer timer_{*port_.io};
  // Of the phase, of the call, of a shutdown, and of the timer.
  Clock::time_point limit_ = kNever;
  Clock::time_point deadline_ = kNever;
  Clock::time_point stop_by_ = kNever;
  Clock::time_point armed_ = kNever;

  std::string in_;
  bool reading_ = false;
  bool at_end_ = false;
  bool malformed_ = false;
  std::optional<http::request_parser<http::buffer_body>> parser_;
  // Of the body's current MiB: what has come, and the time that is left.
  std::size_t body_bytes_ = 0;
  Clock::duration body_time_{};

  std::shared_ptr<Exchange> exchange_;
  std::uint64_t serial_ = 0;
  // Ends the exchange once the write under way is over.
  absl::Status failure_;
  std::string headers_;
  std::string out_;
  std::shared_ptr<const std::string> out_file_;
  bool responding_ = false;
  bool chunked_ = false;
  bool keep_alive_ = false;

  std::array<char, 16 << 10> incoming_;
};

class Server final : public HttpServer {
 public:
  // Throws if it cannot listen.
  explicit Server(Options options)
      : port_{std::move(options)},
        acceptor_(*port_.io, Resolve(port_.options.listen)),
        number_(acceptor_.local_endpoint().port()) {}

  ~Server() override {
    asio::post(*port_.io, [this] {
      port_.stopping = true;
      error_code ignored;
      acceptor_.close(ignored);
      for (const auto& connection : std::list(port_.connections)) connection->Stop();
    });
    if (thread_.joinable()) thread_.join();
  }

  int port() const override { return number_; }

  void Serve(HttpRouter route) override {
    port_.route = std::move(route);
    Accept();
    thread_ = std::thread([this] { port_.io->run(); });
  }

 private:
  tcp::endpoint Resolve(const std::string& listen) const {
    return *tcp::resolver(*port_.io)
                .resolve(local::HostOf(listen), std::to_string(local::PortOf(listen).value_or(0)),
                         tcp::resolver::numeric_service)
                .begin();
  }

  void Accept() {
    if (port_.stopping) return;
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (port_.stopping) return;
      if (!error) {
        if (LeavesSpareDescriptors(socket.native_handle()) && MakeRoom()) {
          std::make_shared<Connection>(port_, std::move(socket))->Start();
        }
        return Accept();
      }
      // Out of descriptors, the next accept would fail at once too.
      pause_.expires_after(100ms);
      pause_.async_wait([this](error_code) { Accept(); });
    });
  }

  bool MakeRoom() {
    if (port_.connections.size() < port_.options.max_connections) return true;
    const auto idle = std::ranges::find(port_.connections, false, &Connection::has_call);
    if (idle == port_.connections.end()) return false;
    std::shared_ptr(*idle)->Close();
    return true;
  }

  Port port_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{*port_.io};
  const int number_;
  std::thread thread_;
};

// NOLINTEND(bugprone-unused-return-value)

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Open(Options options) {
  const std::string listen = options.listen;
  try {
    return std::make_unique<Server>(std::move(options));
  } catch (const boost::system::system_error& error) {
    return absl::FailedPreconditionError("cannot listen on " + listen + ": " +
                                         error.code().message() + "; give another --http-listen");
  }
}

}  // namespace present::server
