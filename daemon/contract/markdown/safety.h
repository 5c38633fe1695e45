// What makes Markdown safe to show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace present::contract {

// The work that a check may take, in steps of about a nanosecond.
inline constexpr std::int64_t kStepsPerByte = 1000;

// The texts of one response have a tenth of that each, and share this for what they need beyond it.
inline constexpr std::int64_t kSharedSteps = 12'000 * kStepsPerByte;

// What may go into checking the Markdown that is made of a response.
inline constexpr std::int64_t kRenderingSteps = kSharedSteps / 2;

// The code for text that would cost too much to check. It need not be unsafe.
inline constexpr std::string_view kTooComplex = "markdown_too_complex";

struct MarkdownFault {
  bool operator==(const MarkdownFault&) const = default;

  std::string_view code;
  std::string message;
};

// Each distinct image, element, attribute and link that `text` may not hold, up to what a refusal
// lists.
std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text);
// The same for one text of a response, which draws on `shared_steps`.
std::vector<MarkdownFault> FindMarkdownFaults(std::string_view text, std::int64_t& shared_steps);

// Whether a document is safe, and leaves nothing open that would swallow what follows. The steps
// that this takes come out of `budget`; false if there are too few.
bool IsSealed(std::string_view document, std::int64_t& budget);

// The pieces of `text` that are in code spans and code blocks, in order, as far as `budget`
// goes.
std::vector<std::string_view> FindCode(std::string_view text, std::int64_t& budget);

}  // namespace present::contract
