// Converts between a response's JSON and its typed mirror.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "daemon/contract/verdict.h"

namespace present::v1 {
class Response;
}

namespace present::contract {

struct Schema;

// Whether the mirror has a message for this block type, with exactly the fields of its schema.
bool Mirrors(std::string_view type, const Schema& block);

// The arguments that a typed response stands for. Whatever is wrong with its content is left for
// validation to refuse. A field that this daemon does not know is INVALID_ARGUMENT.
absl::StatusOr<std::string> ToArguments(const v1::Response& response);

// Mirrors a stored response, as a serialised Response. It needs no plugin and cannot fail: a block
// that the mirror cannot hold becomes a CustomBlock, and a response of another version keeps only
// its summary.
std::string ToTyped(std::string_view canonical, std::span<const BlockText> block_texts);

// The arguments of any request with a `content` oneof; `buffer` holds them if they were typed.
template <class Request>
absl::StatusOr<std::string_view> ArgumentsOf(const Request& request, std::string& buffer) {
  if (request.content_case() == Request::CONTENT_NOT_SET) {
    return absl::InvalidArgumentError("set arguments_json or response");
  }
  if (!request.has_response()) return std::string_view(request.arguments_json());
  absl::StatusOr<std::string> arguments = ToArguments(request.response());
  if (!arguments.ok()) return arguments.status();
  buffer = *std::move(arguments);
  return std::string_view(buffer);
}

// Fills the fields that ValidateResponse, PublishResponse and CallCapabilityResponse share.
template <class Reply>
void Report(const Verdict& verdict, Reply& reply) {
  const auto copy = [](const std::vector<Finding>& findings, auto& out) {
    for (const Finding& finding : findings) {
      auto& added = *out.Add();
      added.set_path(finding.path);
      added.set_code(finding.code);
      added.set_message(finding.message);
    }
  };
  reply.set_accepted(verdict.accepted());
  reply.set_violation_count(verdict.violation_count);
  copy(verdict.violations, *reply.mutable_violations());
  copy(verdict.repairs, *reply.mutable_repairs());
  reply.set_tool_result_json(verdict.accepted() ? DeliveredResult(verdict.repairs)
                                                : RefusedResult(verdict));
}

}  // namespace present::contract
