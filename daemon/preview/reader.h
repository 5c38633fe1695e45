// What one engine or watcher has been told of its drafts.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "daemon/preview/draft.h"

namespace present::preview {

class Reader {
 public:
  // Does nothing if it follows the draft already.
  void Follow(const std::shared_ptr<Draft>& draft);
  // Stops following without a word, for a reader that knows. An empty id is all of the run's.
  void Forget(std::string_view run, std::string_view id);

  // Notes the drafts that have closed since it last looked, and says if it had been told of any.
  bool NoteClosed();
  // Gives the withdrawals of the drafts that were noted.
  void TellClosed(google::protobuf::RepeatedPtrField<v1::DraftUpdate>& out);
  // Gives what has changed, or as much as fits in a message. True if that was all.
  bool TellChanges(google::protobuf::RepeatedPtrField<v1::DraftUpdate>& out);

 private:
  struct Followed {
    bool told() const { return position.bytes > 0; }

    std::shared_ptr<Draft> draft;
    Draft::Position position;
    bool noted = false;
  };

  // Oldest first.
  std::vector<Followed> followed_;
};

}  // namespace present::preview
