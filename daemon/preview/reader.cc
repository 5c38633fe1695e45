#include "daemon/preview/reader.h"

#include <algorithm>

namespace present::preview {
namespace {

using Updates = google::protobuf::RepeatedPtrField<v1::DraftUpdate>;

v1::DraftUpdate& AddUpdate(const Draft& draft, Updates& out) {
  v1::DraftUpdate& update = *out.Add();
  if (!draft.run().empty()) update.set_run(draft.run());
  update.set_id(draft.id());
  update.set_kind(draft.kind());
  return update;
}

}  // namespace

void Reader::Follow(const std::shared_ptr<Draft>& draft) {
  if (std::ranges::find(followed_, draft, &Followed::draft) != followed_.end()) return;
  std::erase_if(followed_, [](const Followed& one) { return one.draft->closed() && !one.told(); });
  followed_.push_back({draft});
}

void Reader::Forget(std::string_view run, std::string_view id) {
  std::erase_if(followed_, [&](const Followed& one) {
    return one.draft->run() == run && (id.empty() || one.draft->id() == id);
  });
}

bool Reader::NoteClosed() {
  bool any = false;
  for (Followed& one : followed_) {
    if (one.noted || !one.draft->closed()) continue;
    one.noted = true;
    any |= one.told();
  }
  return any;
}

void Reader::TellClosed(Updates& out) {
  std::erase_if(followed_, [&](const Followed& one) {
    if (one.noted && one.told()) AddUpdate(*one.draft, out).set_withdrawn(true);
    return one.noted;
  });
}

bool Reader::TellChanges(Updates& out) {
  std::size_t bytes = 0;
  for (auto one = followed_.begin(); one != followed_.end(); ++one) {
    Draft& draft = *one->draft;
    const std::size_t unread = draft.bytes() - one->position.bytes;
    if (unread == 0 || draft.closed()) continue;
    // Two drafts of one name take turns.
    const auto holds_name = [&](const Followed& other) {
      return other.told() && other.draft->HasNameOf(draft);
    };
    if (!one->told() && std::ranges::any_of(followed_, holds_name)) continue;
    // Clients refuse messages over 4 MiB. A snapshot may hold twice what is unread, and its escapes
    // may make that six times as long.
    bytes += unread;
    if (bytes > kMaxDraftBytes / 2 && bytes > unread) return false;
    draft.Read(one->position, AddUpdate(draft, out));
  }
  return true;
}

}  // namespace present::preview
