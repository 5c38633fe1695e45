#include "daemon/server/http_events.h"

#include <fmt/core.h>

#include <charconv>

#include "absl/strings/str_split.h"
#include "daemon/json/document.h"
#include "daemon/json/writer.h"

namespace present::server {
namespace {

std::string PercentDecoded(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const bool is_escape =
        text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    out += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return out;
}

// The WatchRequest, in JSON. So a parameter that is no field, such as a token, is refused.
std::string RequestJson(const HttpRequest& request, std::string_view parent) {
  json::ObjectWriter object;
  object.String("parent", PercentDecoded(parent));
  const std::string_view last_id = request.Header("last-event-id");
  if (!last_id.empty()) object.String("after_cursor", last_id);
  const std::vector<std::string> parameters =
      absl::StrSplit(std::string(request.query), '&', absl::SkipEmpty());
  for (const std::string_view parameter : parameters) {
    const std::string_view name = parameter.substr(0, parameter.find('='));
    // A client that reconnects sends its first URL again.
    if (!last_id.empty() && name.starts_with("after")) continue;
    object.String(PercentDecoded(name),
                  PercentDecoded(parameter.substr(std::min(name.size() + 1, parameter.size()))));
  }
  return object.Finish();
}

// Where a watch resumes after this message, or "" if it has not moved.
std::string CursorAfter(std::string_view reply) {
  const absl::StatusOr<json::Document> document = json::Document::Parse(reply);
  if (!document.ok()) return "";
  const json::Value* last = document->root().Find("bookmark");
  if (const json::Value* entries = document->root().Find("entries"); entries && !last) {
    last = &entries->children.back();
  }
  return last != nullptr ? std::string(last->TextAt("cursor")) : "";
}

class EventStream final : public HttpCall {
 public:
  EventStream(Gate& gate, const Procedure& watch, std::string request)
      : HttpCall(gate, watch, true), request_(std::move(request)) {}

  void Add(std::string_view, Done done) override {
    done(absl::InvalidArgumentError("a GET has no body"));
  }

 private:
  absl::StatusOr<std::string> TakeLastRequest() override { return std::move(request_); }

  HttpResponse FrameReply(std::string reply) override {
    has_begun_ = true;
    const std::string cursor = CursorAfter(reply);
    HttpResponse part{
        .body = fmt::format("{}data: {}\n\n", cursor.empty() ? "" : "id: " + cursor + "\n", reply),
        .has_more = true};
    part.With("Content-Type", "text/event-stream");
    return part;
  }

  // A client reconnects after any end, and stops at the first status that is not 200.
  HttpResponse FrameEnd(const absl::Status& status) override {
    if (has_begun_) return {.body = "event: end\ndata: " + EndOfStreamJson(status) + "\n\n"};
    return status.ok() ? HttpResponse{.status = 204} : ErrorResponse(status);
  }

  std::string request_;
  bool has_begun_ = false;
};

}  // namespace

HttpRoute RouteEvents(const HttpRequest& request, std::string_view parent, const Procedure& watch,
                      Gate& gate) {
  if (request.method != "GET") return {WrongMethod("GET")};
  HttpRoute route{.exchange =
                      std::make_unique<EventStream>(gate, watch, RequestJson(request, parent))};
  route.response.With("Cache-Control", "no-store");
  return route;
}

}  // namespace present::server
