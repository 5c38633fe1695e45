#include "daemon/server/http_site.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "daemon/contract/url.h"
#include "daemon/json/text.h"
#include "daemon/json/writer.h"
#include "daemon/local/address.h"
#include "daemon/server/http_connect.h"
#include "daemon/server/http_events.h"
#include "daemon/server/http_viewer.h"

namespace present::server {
namespace {

constexpr std::string_view kEventsPrefix = "/watch/";

// These two take a normalised URL.
std::string_view OriginOf(std::string_view url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}
std::string_view AuthorityOf(std::string_view url) {
  return OriginOf(url).substr(url.find("//") + 2);
}

// The operator's names for places, as browsers will send them.
struct Places {
  absl::Status Read(const HttpFlags& flags) {
    for (const std::string& origin : flags.allowed_origins) {
      const std::string url = Normal("--allow-origin", "", origin, "https://app.example.com");
      if (!url.empty()) origins.emplace_back(OriginOf(url));
    }
    hosts.push_back(local::HostOf(flags.listen));
    for (const std::string& host : flags.allowed_hosts) {
      const std::string url = Normal("--allow-host", "http://", host, "example.com");
      if (!url.empty()) hosts.push_back(local::HostOf(AuthorityOf(url)));
    }
    public_url = Normal("--public-url", "", flags.public_url, "https://example.com/present/", true);
    if (!public_url.empty()) {
      if (!public_url.ends_with('/')) public_url += '/';
      hosts.push_back(local::HostOf(AuthorityOf(public_url)));
    }
    return fault;
  }

  // Gives "" for a text that is blank or at fault.
  std::string Normal(std::string_view flag, std::string_view scheme, std::string_view text,
                     std::string_view example, bool may_have_path = false) {
    if (json::IsBlank(text)) return "";
    const absl::StatusOr<std::string> url =
        contract::NormalizeUrl(fmt::format("{}{}", scheme, json::Trim(text)));
    if (url.ok() && url->find_first_of("?#*;,'") == std::string::npos &&
        (may_have_path || url->size() == OriginOf(*url).size() + 1)) {
      return *url;
    }
    fault.Update(absl::InvalidArgumentError(
        fmt::format("{} must be like {}, with no wildcard, and not {}", flag, example, text)));
    return "";
  }

  std::vector<std::string> origins;
  std::vector<std::string> hosts;
  std::string public_url;
  absl::Status fault;
};

HttpResponse Fresh(std::string_view type, std::string body) {
  HttpResponse response{.body = std::move(body)};
  response.With("Content-Type", type).With("Cache-Control", "no-store");
  return response;
}

// The page interprets the hosts, as it does those that an application gives the component.
std::string ViewerConfig(const std::vector<std::string>& image_hosts) {
  const auto quoted = [](std::string* out, const std::string& host) {
    json::AppendString(*out, json::IsUtf8(host) ? json::Trim(host) : "");
  };
  return json::ObjectWriter()
      .Raw("imageHosts", image_hosts.empty()
                             ? "null"
                             : fmt::format("[{}]", absl::StrJoin(image_hosts, ",", quoted)))
      .Finish();
}

HttpResponse Preflight() {
  return HttpResponse{.status = 204}
      .With("Access-Control-Allow-Methods", "GET, POST")
      .With("Access-Control-Allow-Headers",
            "authorization, cache-control, connect-protocol-version, connect-timeout-ms, "
            "content-type, last-event-id, present-log, present-owner, traceparent, tracestate, "
            "x-user-agent")
      .With("Access-Control-Max-Age", "7200");
}

class Site {
 public:
  Site(Places places, const HttpFlags& flags, const Tls* tls, const std::vector<Method>& methods,
       Gate& gate, store::Workers& workers, Probes probes)
      : places_(std::move(places)),
        viewer_(flags.viewer_dir, places_.origins),
        viewer_config_(ViewerConfig(flags.image_hosts)),
        tls_(tls),
        gate_(gate),
        probes_(std::move(probes)) {
    const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
    for (const Method& method : methods) {
      const std::string name = absl::StrReplaceAll(method.path.substr(1), {{"/", "."}});
      procedures_.emplace(method.path, Procedure{method, *pool.FindMethodByName(name), workers});
    }
  }

  HttpRoute Route(const HttpRequest& request) {
    const std::string_view origin = request.Header("origin");
    const bool is_listed = std::ranges::count(places_.origins, origin) != 0;
    const absl::Status status = Check(request, is_listed);
    HttpRoute route = status.ok() ? Dispatch(request) : HttpRoute{ErrorResponse(status)};
    if (is_listed) route.response.With("Access-Control-Allow-Origin", origin);
    route.response.With("Vary", "Origin").With("X-Content-Type-Options", "nosniff");
    return route;
  }

 private:
  // A page elsewhere can point a name of its own at this machine, but cannot send one of ours.
  bool IsOurs(const std::string& host, const HttpRequest& request) const {
    return local::IsLoopback(host) || host == request.local_address ||
           std::ranges::count(places_.hosts, host) != 0 ||
           (tls_ != nullptr && !host.empty() && tls_->Covers(host));
  }

  bool IsOwnPage(std::string_view origin, std::string_view host) const {
    return origin == fmt::format("https://{}", host) ||
           (tls_ == nullptr && origin == fmt::format("http://{}", host)) ||
           (!places_.public_url.empty() && origin == OriginOf(places_.public_url));
  }

  absl::Status Check(const HttpRequest& request, bool is_listed) const {
    const std::string_view host = request.Header("host");
    if (!IsOurs(local::HostOf(host), request)) {
      return absl::PermissionDeniedError(
          "the Host is not one of this daemon's names; --allow-host adds one");
    }
    const std::string_view origin = request.Header("origin");
    if (origin.empty() || is_listed || IsOwnPage(origin, host)) return absl::OkStatus();
    return absl::PermissionDeniedError("the Origin is not listed; --allow-origin lists one");
  }

  HttpRoute Dispatch(const HttpRequest& request) {
    if (request.method == "OPTIONS") return {Preflight()};
    if (const auto found = procedures_.find(request.path); found != procedures_.end()) {
      return RouteConnect(request, found->second, gate_, arriving_);
    }
    if (request.path.starts_with(kEventsPrefix)) {
      return RouteEvents(request, request.path.substr(kEventsPrefix.size()),
                         procedures_.at("/present.v1.ReplayService/Watch"), gate_);
    }
    if (request.method == "GET" || request.method == "HEAD") return {Get(request)};
    return {ErrorResponse(absl::UnimplementedError("no such method; a path is like "
                                                   "/present.v1.SessionService/Publish"),
                          404)};
  }

  HttpResponse Get(const HttpRequest& request) {
    if (request.path == "/healthz") return Fresh("text/plain", "ok\n");
    if (request.path == "/readyz") {
      // The cause may name a file or a database, and this path needs no token.
      return probes_.ready().ok()
                 ? Fresh("text/plain", "ok\n")
                 : ErrorResponse(absl::UnavailableError("not ready; presentctl status says why"));
    }
    if (request.path == "/metrics") {
      return Fresh("text/plain; version=0.0.4; charset=utf-8", probes_.metrics());
    }
    if (request.path == "/config.json") return Fresh("application/json", viewer_config_);
    return viewer_.Get(request);
  }

  const Places places_;
  ViewerFiles viewer_;
  const std::string viewer_config_;
  const Tls* const tls_;
  Gate& gate_;
  const Probes probes_;
  std::map<std::string_view, Procedure> procedures_;
  ArrivingBytes arriving_;
};

std::string LocalUrl(const std::string& listen, int port, bool has_tls) {
  const std::string host = local::HostOf(listen);
  const bool is_any = host == "0.0.0.0" || host == "::";
  return fmt::format("{}://{}/", has_tls ? "https" : "http",
                     local::WithPort(is_any ? "localhost" : listen, port));
}

}  // namespace

absl::StatusOr<HttpSite> MakeHttpSite(const HttpFlags& flags, int port, const Tls* tls,
                                      const std::vector<Method>& methods, Gate& gate,
                                      store::Workers& workers, Probes probes) {
  Places places;
  if (absl::Status status = places.Read(flags); !status.ok()) return status;
  std::string url =
      places.public_url.empty() ? LocalUrl(flags.listen, port, tls != nullptr) : places.public_url;
  auto site = std::make_shared<Site>(std::move(places), flags, tls, methods, gate, workers,
                                     std::move(probes));
  return HttpSite{[site](const HttpRequest& request) { return site->Route(request); },
                  std::move(url)};
}

}  // namespace present::server
