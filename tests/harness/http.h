// A plain HTTP/1.1 client that sends exactly the bytes that it is given.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace present::harness {

using Headers = std::map<std::string, std::string>;

struct HttpReply {
  // 0 if the server closed the connection instead.
  int status = 0;
  // By their names in lower case.
  Headers headers;
  std::string body;
};

// Adds a Host, unless `headers` has one, and the length of a body.
std::string HttpRequest(std::string_view method, std::string_view target, Headers headers = {},
                        std::string_view body = "");
// A message of a Connect stream.
std::string Envelope(std::string_view message);

// Each wait throws after kPatience.
class HttpClient {
 public:
  // `127.0.0.1:PORT`.
  explicit HttpClient(const std::string& address);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  // False if the server has closed the connection.
  bool Send(std::string_view bytes);
  // Leaves a chunked body for ReceiveChunk.
  HttpReply Receive();
  // Nothing at the body's end.
  std::optional<std::string> ReceiveChunk();
  // Whatever comes until the server closes the connection.
  std::string ReceiveRest();

  HttpReply Fetch(std::string_view request) { return Send(request), Receive(); }

 private:
  bool Fill();
  std::string TakeLine();
  std::string Take(std::size_t size);

  int socket_;
  std::string in_;
};

// One Connect call in binary, of a method such as `/present.v1.ReplayService/Watch`, with one
// request. A stream stays open as long as this object.
class ConnectCall {
 public:
  ConnectCall(const std::string& address, const std::string& method_path, std::string_view request,
              Headers headers = {});

  // The next serialised reply, or else how the call ended: with no value for OK.
  absl::StatusOr<std::optional<std::string>> Next();

 private:
  HttpClient client_;
  std::optional<HttpReply> reply_;
  bool streams_ = false;
};

}  // namespace present::harness
