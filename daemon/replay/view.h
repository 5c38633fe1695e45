// Stored entries as readers get them.
#pragma once

#include "daemon/replay/excerpt.h"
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

  Excerpt NewExcerpt() const { return {parent, as_json}; }
  // Adds the entries of `range`, up to `count` and to what any client can receive. False if it has
  // to stop short, which is never before the first.
  bool Show(store::Snapshot& snapshot, store::Range range, std::size_t count, Excerpt& out) const;

  run::Name parent;
  bool main_only;
  bool as_json;
};

}  // namespace present::replay
