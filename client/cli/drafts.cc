#include "client/cli/drafts.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "client/cli/text.h"

namespace present::cli {
namespace {

constexpr int kMostLines = 12;

void AppendInLine(std::string& out, const json::Value& value) {
  out += value.text;
  for (const json::Value& child : value.children) {
    if (&child != value.children.data()) out += " · ";
    AppendInLine(out, child);
  }
}

// An unfinished block may lack anything, so it is not drawn as its type is: each text and each item
// gets a line.
void AppendLines(std::string& out, const json::Value& object) {
  for (const json::Value& field : object.children) {
    const bool is_flat = field.children.empty() || field.children[0].children.empty();
    if (field.key == "type") {
      out += fmt::format("\n[{}]\n", field.text);
    } else if (field.key == "blocks") {
      for (const json::Value& block : field.children) AppendLines(out, block);
    } else if (!is_flat || field.key == "bubbles") {
      for (const json::Value& item : field.children) {
        AppendInLine(out, item);
        out += '\n';
      }
    } else if (!field.text.empty() || !field.children.empty()) {
      AppendInLine(out, field);
      out += '\n';
    }
  }
}

}  // namespace

void Drafts::Apply(const v1::DraftUpdate& update) {
  if (update.withdrawn()) return Drop(update.run(), update.id());
  json::Editable& draft = drafts_[{update.run(), update.id()}];
  for (const v1::DraftChange& change : update.changes()) {
    change.has_set_json() ? draft.Set(change.path(), change.set_json())
                          : draft.Append(change.path(), change.append_text());
  }
}

void Drafts::Drop(const std::string& run, const std::string& id) {
  std::erase_if(drafts_, [&](const auto& draft) {
    return draft.first.first == run && (id.empty() || draft.first.second == id);
  });
}

std::string Drafts::Text() const {
  std::string text;
  for (const auto& [name, draft] : drafts_) {
    if (const auto parsed = json::Document::Parse(draft.Json()); parsed.ok()) {
      AppendLines(text, parsed->root());
    }
  }
  if (!text.empty()) text.pop_back();
  return text;
}

void Drafts::Draw() {
  constexpr std::string_view kLead = "┆ ";
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return;
  const std::string text = Printable(Text());
  std::vector<std::string_view> lines;
  if (!text.empty()) lines = Wrap(text, page_.width() - Width(kLead));
  Erase();
  // The cursor cannot go back to a line that has scrolled away.
  drawn_lines_ =
      std::min(static_cast<int>(lines.size()), std::clamp(size.ws_row - 1, 0, kMostLines));
  for (auto line = lines.end() - drawn_lines_; line != lines.end(); ++line) {
    page_.Unwrapped(*line, Style::kFaint, kLead);
  }
  page_.Flush();
}

void Drafts::Erase() {
  if (drawn_lines_ > 0) fmt::print("\x1b[{}A\x1b[J", std::exchange(drawn_lines_, 0));
}

}  // namespace present::cli
