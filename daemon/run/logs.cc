#include "daemon/run/logs.h"

namespace present::run {

void Apply(store::Store& store, Name name, store::Target needs, Rule rule, Done<Result> done) {
  needs.log = name.log;
  needs.run = name.run;
  auto result = std::make_unique<absl::StatusOr<Result>>();
  auto decide = [&result = *result, name = std::move(name),
                 rule = std::move(rule)](const store::Loaded& loaded) mutable {
    Step step(name, loaded);
    result = rule(step);
    return step.TakeChange();
  };
  store.Apply(std::move(needs), std::move(decide),
              [result = std::move(result), done = std::move(done)](absl::Status status) {
                status.ok() ? done(std::move(*result)) : done(std::move(status));
              });
}

}  // namespace present::run
