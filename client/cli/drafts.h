// Drafts, as they grow at the foot of a terminal.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "client/cli/page.h"
#include "daemon/json/editable.h"
#include "present/v1/draft.pb.h"

namespace present::cli {

// The live drafts of one reader. `page` is standard output's.
class Drafts {
 public:
  explicit Drafts(Page& page) : page_(page) {}

  void Apply(const v1::DraftUpdate& update);
  // An empty id is all of the run's drafts.
  void Drop(const std::string& run, const std::string& id);
  void DropAll() { drafts_.clear(); }

  // The text of all of them, in outline.
  std::string Text() const;

  // Draws their last lines, if the page is a terminal. Erase them before any other output.
  void Draw();
  void Erase();

 private:
  Page& page_;
  // By run and id.
  std::map<std::pair<std::string, std::string>, json::Editable> drafts_;
  int drawn_lines_ = 0;
};

}  // namespace present::cli
