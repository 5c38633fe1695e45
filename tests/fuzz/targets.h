// The fuzz targets. Each gives one input to a parser of ours, and throws if a property does not
// hold. It says whether the input was accepted. corpus/NAME holds the inputs that it starts from.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "daemon/contract/catalog.h"

namespace present::fuzz {

bool FuzzArguments(std::string_view input);
bool FuzzUrls(std::string_view input);
bool FuzzMarkdown(std::string_view input);
bool FuzzPieces(std::string_view input);
bool FuzzDeclarations(std::string_view input);
bool FuzzAnalytics(std::string_view input);
bool FuzzImports(std::string_view input);
bool FuzzTokens(std::string_view input);
bool FuzzConnect(std::string_view input);

struct Target {
  std::string_view name;
  bool (*run)(std::string_view input);
};

inline constexpr auto kTargets = std::to_array<Target>({
    {"arguments", FuzzArguments},
    {"urls", FuzzUrls},
    {"markdown", FuzzMarkdown},
    {"pieces", FuzzPieces},
    {"declarations", FuzzDeclarations},
    {"analytics", FuzzAnalytics},
    {"imports", FuzzImports},
    {"tokens", FuzzTokens},
    {"connect", FuzzConnect},
});

// These throw unless the property holds.
void Check(bool holds, std::string_view property, std::string_view found = "");
void CheckSame(std::string_view first, std::string_view second, std::string_view property);
// A short sentence in UTF-8.
void CheckMessage(std::string_view message);
// INVALID_ARGUMENT, with such a message.
void CheckRefusal(const absl::Status& status);
// Nothing in it is unsafe. It may be too complex to check.
void CheckSafe(std::string_view markdown, std::string_view property);

// `text` in short pieces that depend only on it. Those of UTF-8 are whole characters.
std::vector<std::string_view> Cut(std::string_view text);

// The ten block types, and the examples that need no process.
const contract::Catalog& Plugins();

}  // namespace present::fuzz
