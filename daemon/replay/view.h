// Stored entries as readers get them.
#pragma once

#include <optional>

#include "daemon/replay/position.h"
#include "present/v1/replay.pb.h"

namespace present::replay {

// A parent, and how to show it.
struct View {
  template <class Request>
  View(run::Arguments& arguments, const Request& request)
      : parent(arguments.Parent(request.parent())),
        main_only(arguments.MainView(request.view())),
        as_json(request.form() == v1::FORM_JSON) {
    arguments.Require(v1::Form_IsValid(request.form()), "form", "must be FORM_TYPED or FORM_JSON");
  }

  // Shows the entries of `range`, up to `count` and to what any client can receive. If it has to
  // stop short, gives the position of the last that it showed.
  std::optional<Position> Show(store::Snapshot& snapshot, store::Range range, int count,
                               google::protobuf::RepeatedPtrField<v1::Entry>& out) const;

  run::Name parent;
  bool main_only;
  bool as_json;
};

// Fills what an entry and a search hit have in common.
template <class Out>
void Locate(const run::Name& log, const store::Entry& entry, Out& out);

}  // namespace present::replay
