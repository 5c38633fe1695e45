// Prints figures as they are measured, and holds them against their targets.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace present::bench {

struct Target {
  enum Bound { kAtLeast, kAtMost } bound;
  double value;
};

class Report {
 public:
  // Starts a table with these headings over its columns of figures.
  void Section(std::string_view title, std::string_view first = "", std::string_view second = "");
  // The ratio is first / second.
  void Compare(std::string_view what, double first, double second,
               std::optional<Target> ratio_target = {});
  void Figure(std::string_view what, double value, std::optional<Target> target = {});

  int missed() const { return missed_; }

 private:
  std::string Judge(double value, const std::optional<Target>& target, std::string_view unit);

  int missed_ = 0;
};

}  // namespace present::bench
