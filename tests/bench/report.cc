#include "tests/bench/report.h"

#include <fmt/core.h>

#include <cstdio>

namespace present::bench {
namespace {

std::string Rounded(double value) {
  return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

void PrintRow(std::string_view what, std::string_view first, std::string_view second,
              std::string_view ratio, std::string_view verdict) {
  std::string row = fmt::format("{:<56}{:>10}{:>10}{:>8}  {}", what, first, second, ratio, verdict);
  fmt::print("{}\n", row.erase(row.find_last_not_of(' ') + 1));
  std::fflush(stdout);
}

}  // namespace

void Report::Section(std::string_view title, std::string_view first, std::string_view second) {
  fmt::print("\n");
  PrintRow(title, first, second, second.empty() ? "" : "ratio", "");
}

void Report::Compare(std::string_view what, double first, double second,
                     std::optional<Target> ratio_target) {
  PrintRow(fmt::format("  {}", what), Rounded(first), Rounded(second),
           Rounded(first / second) + "×", Judge(first / second, ratio_target, "×"));
}

void Report::Figure(std::string_view what, double value, std::optional<Target> target) {
  PrintRow(fmt::format("  {}", what), Rounded(value), "", "", Judge(value, target, ""));
}

std::string Report::Judge(double value, const std::optional<Target>& target,
                          std::string_view unit) {
  if (!target) return "";
  const bool at_least = target->bound == Target::kAtLeast;
  const bool met = at_least ? value >= target->value : value <= target->value;
  if (!met) ++missed_;
  return fmt::format("{} {}{}: {}", at_least ? "≥" : "≤", target->value, unit,
                     met ? "met" : "MISSED");
}

}  // namespace present::bench
