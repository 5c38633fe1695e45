// Writing to the logs of one family.
#pragma once

#include "absl/functional/any_invocable.h"
#include "daemon/run/arguments.h"
#include "daemon/run/handler.h"
#include "daemon/run/step.h"
#include "daemon/store/store.h"

namespace present::run {

using Rule = absl::AnyInvocable<absl::StatusOr<Result>(Step&)>;

// Applies `rule` to the run, and is done once its change is synced. `needs` says what else to load;
// its log and run are set here.
void Apply(store::Store& store, Name name, store::Target needs, Rule rule, Done<Result> done);

// Runs `read` on a snapshot, and replies with what it filled in.
template <class Reply, class Read>
void Answer(store::Store& store, Done<Reply> done, Read read) {
  auto reply = std::make_shared<Reply>();
  store.Read([reply, read = std::move(read)](
                 store::Snapshot& snapshot) mutable { return read(snapshot, *reply); },
             [reply, done = std::move(done)](absl::Status status) {
               status.ok() ? done(std::move(*reply)) : done(std::move(status));
             });
}

template <class Reply>
void Delete(store::Store& store, const Family& family, const Caller& caller, std::string_view name,
            Done<Reply> done) {
  Arguments arguments(caller);
  store::Key log = arguments.LogName("name", name, family).log;
  if (!arguments.ok()) return done(arguments.status());
  store.Delete(std::move(log), [done = std::move(done)](absl::Status status) {
    status.ok() ? done(Reply()) : done(std::move(status));
  });
}

// Both stores, for readers that take any name.
struct Stores {
  store::Store& Of(const Name& name) const {
    return name.family == &kSessions ? sessions : persons;
  }

  store::Store& sessions;
  store::Store& persons;
};

}  // namespace present::run
