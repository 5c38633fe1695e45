#include "daemon/server/http_server.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <thread>

namespace present::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

struct Exchange {
  boost::beast::tcp_stream stream;
  boost::beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  http::response<http::empty_body> response;
};

class Server final : public HttpServer {
 public:
  // Throws if it cannot listen.
  Server(const std::string& host, const std::string& port, std::function<bool()> serving)
      : acceptor_(io_, tcp::resolver(io_).resolve(host, port).begin()->endpoint()),
        port_(acceptor_.local_endpoint().port()),
        serving_(std::move(serving)) {
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~Server() override { io_.stop(); }

  int port() const override { return port_; }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error)
        Answer(std::make_shared<Exchange>(Exchange{boost::beast::tcp_stream(std::move(socket))}));
      // Out of descriptors, the next accept would fail at once too.
      pause_.expires_after(std::chrono::milliseconds(error ? 100 : 0));
      pause_.async_wait([this](error_code) { Accept(); });
    });
  }

  void Answer(std::shared_ptr<Exchange> exchange) {
    exchange->stream.expires_after(std::chrono::seconds(5));
    http::async_read(exchange->stream, exchange->buffer, exchange->request,
                     [this, exchange](error_code error, std::size_t) {
                       if (error) return;
                       exchange->response.result(StatusOf(exchange->request));
                       exchange->response.keep_alive(false);
                       exchange->response.prepare_payload();
                       http::async_write(exchange->stream, exchange->response,
                                         [exchange](error_code, std::size_t) {});
                     });
  }

  http::status StatusOf(const http::request<http::empty_body>& request) const {
    if (request.target() != "/healthz") return http::status::not_found;
    return serving_() ? http::status::ok : http::status::service_unavailable;
  }

  asio::io_context io_;
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{io_};
  const int port_;
  const std::function<bool()> serving_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& listen,
                                                              std::function<bool()> serving) {
  const std::size_t colon = listen.rfind(':');
  std::string host = listen.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  try {
    return std::make_unique<Server>(host, listen.substr(colon + 1), std::move(serving));
  } catch (const boost::system::system_error& error) {
    return absl::FailedPreconditionError("cannot listen on " + listen + ": " +
                                         error.code().message() + "; give another --http-listen");
  }
}

}  // namespace present::server
