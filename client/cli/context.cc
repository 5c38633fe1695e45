#include "client/cli/context.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <cstdlib>

#include "absl/strings/match.h"
#include "client/cli/files.h"
#include "daemon/json/text.h"

namespace present::cli {
namespace {

constexpr const char* kFindSocket =
    "\nStart one with `presentd` (in a checkout, `./run`), or say where it is with --data-dir or "
    "--address.\nFor the Debian package's, use `sudo presentctl --data-dir /var/lib/presentd`.";
constexpr const char* kFindPort =
    "\nGive the daemon's gRPC port (its --listen, by default 7450), not its HTTP port."
    "\n--tls or --no-tls must match the daemon, and --ca names a private authority.";

}  // namespace

absl::StatusOr<client::Client> Context::Connect(std::chrono::seconds patience) {
  if (client_) return *client_;
  client::Options options{.address = arguments_.address,
                          .data_dir = arguments_.data_dir,
                          .owner = arguments_.owner,
                          .tls = arguments_.tls,
                          .tls_ca = arguments_.tls_ca,
                          .tls_certificate = arguments_.tls_certificate,
                          .tls_key = arguments_.tls_key};
  // A flag for either place wins over the variables of both.
  const char* address = std::getenv("PRESENTD_ADDRESS");
  if (address != nullptr && options.address.empty() && options.data_dir.empty()) {
    options.address = address;
  }
  // PRESENTD_ADDRESS is also the JavaScript SDK's, where a scheme says whether to use TLS.
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!options.address.starts_with(scheme)) continue;
    options.address.erase(0, scheme.size());
    if (options.address.ends_with('/')) options.address.pop_back();
    options.tls = options.tls.value_or(scheme == "https://" || !options.tls_ca.empty() ||
                                       !options.tls_certificate.empty());
  }
  if (!arguments_.token_file.empty()) {
    const absl::StatusOr<std::string> text = ReadText(arguments_.token_file);
    if (!text.ok()) return text.status();
    options.token = json::Trim(*text);
  } else if (const char* token = std::getenv("PRESENTD_TOKEN")) {
    options.token = json::Trim(token);
  }
  options.deadline = options.attempt_timeout = patience;
  absl::StatusOr<client::Client> client = client::Client::Connect(options);
  if (absl::IsUnavailable(client.status())) {
    return absl::UnavailableError(std::string(client.status().message()) +
                                  (options.address.empty() ? kFindSocket : kFindPort));
  }
  if (client.ok()) client_ = *client;
  return client;
}

void Context::Remark(std::string_view text) {
  out_.Flush();
  err_.Unwrapped(text);
}

bool Context::Flush() {
  out_.Flush();
  return !lost_output_ && std::ferror(stdout) == 0;
}

void Context::PrintJson(const client::Message& message, std::string_view key,
                        std::string_view value_json) {
  google::protobuf::util::JsonPrintOptions options;
  // A script should find `"accepted":false`, and not have to know that absent means false.
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = true;
#else
  options.always_print_primitive_fields = true;
#endif
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(message, &json, options).ok()) {
    lost_output_ = true;
    return;
  }
  if (!key.empty()) json.insert(json.size() - 1, fmt::format(",\"{}\":{}", key, value_json));
  out_.Unwrapped(json);
}

std::string Count(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

void RunCommand(const GlobalArguments& arguments,
                const std::function<absl::Status(Context&)>& command) {
  Context context(arguments);
  absl::Status status = command(context);
  if (!context.Flush()) status.Update(absl::DataLossError("could not write all of the output"));
  if (status.ok()) std::quick_exit(EXIT_SUCCESS);
  context.Remark("presentctl: " + std::string(status.message()));
  if (absl::IsUnauthenticated(status)) {
    context.Remark(
        "Give a token, such as the daemon's admin.token, with --token-file, or in PRESENTD_TOKEN.");
  }
  if (absl::IsNotFound(status) && absl::EndsWith(status.message(), " does not exist")) {
    context.Remark("`presentctl list` shows what there is. Each --owner has names of its own.");
  }
  std::quick_exit(EXIT_FAILURE);
}

}  // namespace present::cli
