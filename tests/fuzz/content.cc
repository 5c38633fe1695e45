// The targets of what a model or a data agent writes.
#include <algorithm>

#include "absl/strings/str_replace.h"
#include "daemon/analytics/messages.h"
#include "daemon/analytics/result.h"
#include "daemon/analytics/splitter.h"
#include "daemon/analytics/typed.h"
#include "daemon/contract/markdown/document.h"
#include "daemon/contract/markdown/glance.h"
#include "daemon/contract/markdown/safety.h"
#include "daemon/contract/mirror.h"
#include "daemon/contract/schema.h"
#include "daemon/contract/url.h"
#include "daemon/json/text.h"
#include "present/markdown.h"
#include "present/v1/response.pb.h"
#include "tests/contract/harness.h"
#include "tests/fuzz/targets.h"

namespace present::fuzz {
namespace {

using contract::FindMarkdownFaults;
using contract::MarkdownFault;
using contract::Verdict;

constexpr auto npos = std::string_view::npos;

void CheckFindings(const std::vector<contract::Finding>& findings, const std::string& result) {
  for (const auto& [path, code, message] : findings) {
    CheckMessage(message);
    Check(!code.empty() && (path.empty() || path[0] == '/'), "a finding has a code and a path");
  }
  Check(json::Document::Parse(result).ok(), "the tool's result is JSON", result);
}

// "safe", "unsafe", or "" if it is too complex to tell.
std::string_view Judgement(std::string_view markdown) {
  const std::vector<MarkdownFault> faults = FindMarkdownFaults(markdown);
  if (std::ranges::count(faults, contract::kTooComplex, &MarkdownFault::code) > 0) return "";
  return faults.empty() ? "safe" : "unsafe";
}

// The messages that the splitter finds, and then how it ends.
std::string Split(const std::vector<std::string_view>& pieces) {
  analytics::Splitter splitter;
  std::string found;
  for (const std::string_view piece : pieces) {
    const absl::Status status = splitter.Add(piece, [&](std::string_view message) {
      found.append(message).append("\n");
      return absl::OkStatus();
    });
    if (!status.ok()) return found + status.ToString();
  }
  return found + splitter.Finish().ToString();
}

std::string WholeJson(const analytics::Item& item) {
  std::vector<std::string> rows;
  rows.reserve(item.rows.size());
  for (const analytics::Rows& part : item.rows) rows.push_back(part.json);
  return rows.empty() ? item.json : analytics::WithRows(item.json, rows);
}

void CheckItem(const analytics::Item& item) {
  Check(json::IsUtf8(item.text) && json::IsUtf8(item.summary), "an item's text is UTF-8");
  Check(item.text.size() + item.json.size() < 4 << 20, "an item fits a reply");
  if (item.text.empty() || item.json.empty()) return;
  const std::string stored = WholeJson(item);
  Check(json::Document::Parse(stored, analytics::kMaxDepth + 1).ok(), "an item is JSON", stored);
  if (item.kind == v1::KIND_RESULT || item.kind == v1::KIND_CHART) {
    CheckSafe(item.text, "data stays text");
  }
  if (!analytics::HasContent(item.kind)) return;
  std::vector<std::int64_t> queries;
  const absl::StatusOr<analytics::Item> again = analytics::Restore(item.kind, stored, queries, {});
  Check(again.ok(), "what is stored can be imported", again.status().ToString());
  // So a chart has nothing left to take out.
  CheckSame(WholeJson(*again), stored, "an import stores the same");
  CheckSame(again->text, item.text, "an import derives the same text");
}

}  // namespace

bool FuzzArguments(std::string_view input) {
  const contract::Contract& contract = *Plugins().Current();
  const absl::StatusOr<Verdict> verdict = Validate(contract, input);
  Check(verdict.ok() == json::IsUtf8(input), "all text gets a verdict, and nothing else does",
        verdict.status().ToString());
  if (!verdict.ok()) return false;
  if (!verdict->accepted()) {
    Check(std::ssize(verdict->violations) ==
              std::min(verdict->violation_count, contract::kMaxListedViolations),
          "a refusal lists its first violations");
    CheckFindings(verdict->violations, RefusedResult(*verdict));
    return false;
  }
  CheckFindings(verdict->repairs, DeliveredResult(verdict->repairs));
  const std::string& canonical = verdict->canonical;
  Check(canonical.size() <= contract::kMaxCanonicalBytes, "the canonical form keeps its limit");

  const Verdict again = Validate(contract, canonical).value();
  CheckSame(again.canonical, canonical, "the canonical form validates to itself");
  Check(again.repairs.empty(), "the canonical form needs no repair", ToJson(again.repairs));
  CheckSame(contract.ValidateArchived(canonical, verdict->block_texts).value().canonical, canonical,
            "what is stored can be imported");

  v1::Response typed;
  Check(typed.ParseFromString(contract::ToTyped(canonical, verdict->block_texts)),
        "the typed mirror parses");
  CheckSame(Validate(contract, contract::ToArguments(typed).value()).value().canonical, canonical,
            "the typed mirror loses nothing");
  CheckSafe(Render(contract, canonical).value(), "a response renders as safe Markdown");
  return true;
}

bool FuzzUrls(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  const absl::StatusOr<std::string> normal = contract::NormalizeUrl(input);
  if (!normal.ok()) {
    CheckRefusal(normal.status());
    return false;
  }
  const std::string_view url = *normal;
  Check(url.starts_with("http://") || url.starts_with("https://"), "it is a web address", url);
  Check(std::ranges::all_of(url, [](char c) { return c > ' ' && c < 0x7f; }),
        "it is printable ASCII", url);
  const std::size_t host = url.find("//") + 2;
  const std::size_t path = url.find('/', host);
  Check(path != npos && path > host && url.find_first_of("@\\?#", host) > path,
        "it has a host, a path and no credentials", url);
  Check(url.find_first_of("<>", path) == npos && url.find('"', path) == npos,
        "quotes and angle brackets are encoded", url);
  const std::string segments(url.substr(path, url.find_first_of("?#") - path));
  Check((segments + '/').find("/../") == npos && (segments + '/').find("/./") == npos,
        "dot segments are resolved", url);
  CheckSame(contract::NormalizeUrl(url).value_or("refused"), url, "it normalises to itself");
  return true;
}

// `$` parts the input into the blocks of one document.
bool FuzzMarkdown(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  const std::string text(input);
  const std::vector<MarkdownFault> faults = FindMarkdownFaults(text);
  Check(std::ssize(faults) <= contract::kMaxListedViolations, "the list of faults is short");
  for (const MarkdownFault& fault : faults) CheckMessage(fault.message);

  Check(!FindMarkdownFaults("![a](b)\n\n" + text).empty(), "nothing that follows hides an image");
  if (const std::string_view plain = Judgement(text); !plain.empty() && text.find('\r') == npos) {
    const std::string_view crlf = Judgement(absl::StrReplaceAll(text, {{"\n", "\r\n"}}));
    if (!crlf.empty()) CheckSame(crlf, plain, "CRLF changes nothing");
  }
  if (contract::IsPlainlySafe(text)) CheckSafe(text, "what is safe at a glance is safe");
  CheckSafe(sdk::Paragraphs(text), "escaped text stays text");
  CheckSafe(sdk::CodeBlock("text", text), "code stays code");

  std::int64_t steps = contract::kRenderingSteps;
  contract::MarkdownDocument document(steps);
  while (!input.empty()) {
    const std::string_view part = input.substr(0, input.find('$'));
    if (FindMarkdownFaults(part).empty()) document.Append(part);
    input.remove_prefix(std::min(input.size(), part.size() + 1));
  }
  CheckSafe(document.Finish(), "safe parts make a safe document");
  return faults.empty();
}

bool FuzzAnalytics(std::string_view input) {
  if (!json::IsUtf8(input)) return false;
  CheckSame(Split(Cut(input)), Split({input}), "it does not matter where a stream is cut");
  const absl::StatusOr<analytics::Items> items = analytics::ReadMessages(input);
  if (!items.ok()) {
    CheckRefusal(items.status());
    return false;
  }
  std::ranges::for_each(*items, CheckItem);
  return true;
}

}  // namespace present::fuzz
