#include "daemon/contract/verdict.h"

#include <algorithm>

#include "daemon/json/array_writer.h"
#include "daemon/json/writer.h"

namespace present::contract {

std::string ToJson(std::span<const Finding> findings) {
  return json::ArrayOf(findings, [](const Finding& finding) {
    return json::ObjectWriter()
        .String("path", finding.path)
        .String("code", finding.code)
        .String("message", finding.message)
        .Finish();
  });
}

std::string DeliveredResult(std::span<const Finding> repairs) {
  json::ObjectWriter result;
  result.String("status", "delivered")
      .String("message",
              "The content was delivered to the user. Do not repeat it in text. This does not end "
              "your turn.");
  // One of each kind teaches the model as much as all of them, in fewer tokens.
  std::vector<Finding> kinds;
  for (const Finding& repair : repairs) {
    if (std::ranges::count(kinds, repair.code, &Finding::code) == 0) kinds.push_back(repair);
  }
  if (!kinds.empty()) result.Raw("repairs", ToJson(kinds));
  return result.Finish();
}

std::string RefusedResult(const Verdict& verdict) {
  json::ObjectWriter result;
  result.String("status", "refused")
      .String("message",
              "Nothing was shown to the user. Correct every violation and call the tool again with "
              "the whole response, or answer in plain text.")
      .Raw("violations", ToJson(verdict.violations));
  const std::ptrdiff_t unlisted = verdict.violation_count - std::ssize(verdict.violations);
  if (unlisted > 0) result.Integer("more_violations", unlisted);
  return result.Finish();
}

}  // namespace present::contract
