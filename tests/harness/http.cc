#include "tests/harness/http.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "daemon/json/document.h"
#include "tests/harness/process.h"

namespace present::harness {
namespace {

absl::Status StatusIn(const json::Value* error) {
  if (error == nullptr) return absl::OkStatus();
  std::string name = absl::AsciiStrToUpper(std::string(error->TextAt("code")));
  if (name == "CANCELED") name = "CANCELLED";
  for (int number = 1; number <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++number) {
    const auto code = static_cast<absl::StatusCode>(number);
    if (absl::StatusCodeToString(code) == name)
      return {code, std::string(error->TextAt("message"))};
  }
  throw std::runtime_error("no such Connect code: " + name);
}

}  // namespace

std::string HttpRequest(std::string_view method, std::string_view target, Headers headers,
                        std::string_view body) {
  headers.emplace("host", "localhost");
  if (!body.empty()) headers.emplace("content-length", std::to_string(body.size()));
  std::string bytes = fmt::format("{} {} HTTP/1.1\r\n", method, target);
  for (const auto& [name, value] : headers) bytes += fmt::format("{}: {}\r\n", name, value);
  bytes.append("\r\n").append(body);
  return bytes;
}

std::string Envelope(std::string_view message) {
  const std::uint32_t length = htonl(message.size());
  return std::string(1, '\0').append(reinterpret_cast<const char*>(&length), 4).append(message);
}

HttpClient::HttpClient(const std::string& address)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{kPatience.count()};
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in server{
      AF_INET, htons(std::stoi(address.substr(address.rfind(':') + 1))), {htonl(INADDR_LOOPBACK)}};
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&server), sizeof server) != 0) {
    const int error = errno;
    close(socket_);
    throw std::system_error(error, std::generic_category(), address);
  }
}

HttpClient::~HttpClient() { close(socket_); }

bool HttpClient::Send(std::string_view bytes) {
  return send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool HttpClient::Fill() {
  std::array<char, 64 << 10> buffer;
  const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
  if (size < 0 && errno == EAGAIN) throw std::runtime_error("the server has stopped answering");
  if (size > 0) in_.append(buffer.data(), size);
  return size > 0;
}

std::string HttpClient::Take(std::size_t size) {
  while (in_.size() < size) {
    if (!Fill()) throw std::runtime_error("the response is cut off");
  }
  std::string bytes = in_.substr(0, size);
  in_.erase(0, size);
  return bytes;
}

std::string HttpClient::TakeLine() {
  while (in_.find("\r\n") == std::string::npos && Fill()) {
  }
  std::string line = Take(std::min(in_.find("\r\n"), in_.size()) + 2);
  line.resize(line.size() - 2);
  return line;
}

HttpReply HttpClient::Receive() {
  if (in_.empty() && !Fill()) return {};
  HttpReply reply{std::stoi(TakeLine().substr(std::size("HTTP/1.1")))};
  for (std::string line; !(line = TakeLine()).empty();) {
    const std::size_t colon = line.find(": ");
    reply.headers[absl::AsciiStrToLower(line.substr(0, colon))] = line.substr(colon + 2);
  }
  if (const auto length = reply.headers.find("content-length"); length != reply.headers.end()) {
    reply.body = Take(std::stoul(length->second));
  }
  return reply;
}

std::optional<std::string> HttpClient::ReceiveChunk() {
  std::string chunk = Take(std::stoul(TakeLine(), nullptr, 16));
  TakeLine();
  return chunk.empty() ? std::nullopt : std::optional(std::move(chunk));
}

std::string HttpClient::ReceiveRest() {
  while (Fill()) {
  }
  return std::exchange(in_, {});
}

ConnectCall::ConnectCall(const std::string& address, const std::string& method_path,
                         std::string_view request, Headers headers)
    : client_(address) {
  const auto* method = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
      absl::StrReplaceAll(method_path.substr(1), {{"/", "."}}));
  if (method == nullptr) throw std::runtime_error("this program does not link " + method_path);
  streams_ = method->client_streaming() || method->server_streaming();
  headers["content-type"] = streams_ ? "application/connect+proto" : "application/proto";
  client_.Send(HttpRequest("POST", method_path, std::move(headers),
                           streams_ ? Envelope(request) : std::string(request)));
}

absl::StatusOr<std::optional<std::string>> ConnectCall::Next() {
  if (reply_ && !streams_) return std::optional<std::string>();
  if (!reply_) reply_ = client_.Receive();
  if (reply_->status != 200) return StatusIn(&json::Document::Parse(reply_->body).value().root());
  if (!streams_) return std::optional(reply_->body);
  // The daemon sends one envelope in each chunk.
  std::string envelope = reply_->body;
  if (envelope.empty()) envelope = client_.ReceiveChunk().value();
  if (envelope.at(0) == 0) return std::optional(envelope.substr(5));
  absl::Status status =
      StatusIn(json::Document::Parse(envelope.substr(5)).value().root().Find("error"));
  if (!status.ok()) return status;
  return std::optional<std::string>();
}

}  // namespace present::harness
