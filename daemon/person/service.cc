#include "daemon/person/service.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "daemon/analytics/messages.h"
#include "daemon/analytics/typed.h"
#include "daemon/person/capabilities.h"
#include "daemon/person/rules.h"
#include "daemon/preview/board.h"
#include "daemon/run/digest.h"
#include "daemon/run/directory.h"

namespace present::person {
namespace {

using run::Done;
using run::kPersons;

constexpr store::Micros kDefaultLease = 60 * store::kSecond;

template <class Request>
store::Micros LeaseDuration(run::Arguments& arguments, const Request& request,
                            store::Micros by_default) {
  if (!request.has_lease_duration()) return by_default;
  return arguments.Duration("lease_duration", request.lease_duration(), kPersons.longest_life);
}

// The same bytes whatever order its maps are in.
std::string Bytes(const google::protobuf::Value& value) {
  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  google::protobuf::io::CodedOutputStream out(&stream);
  out.SetSerializationDeterministic(true);
  value.SerializeToCodedStream(&out);
  out.Trim();
  return bytes;
}

void Describe(const store::Log& log, v1::Person& out) {
  run::Describe(kPersons, log, out);
  out.set_state_version(log.state_version);
}

void Add(store::Store& store, run::Name episode, const std::string& token, run::Addition addition,
         Done<run::Result> done) {
  store::Target needs{.receipt = addition.call.id};
  run::Apply(
      store, std::move(episode), std::move(needs),
      [token, addition = std::move(addition)](run::Step& step) mutable {
        return Append(step, token, addition);
      },
      std::move(done));
}

template <class Request>
void AddWork(store::Store& store, const run::Caller& caller, const Request& request,
             std::string_view field, absl::StatusOr<analytics::Items> items,
             Done<run::Result> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  run::Work work(arguments, request.request_id(), field, std::move(items));
  if (!arguments.ok()) return done(arguments.status());
  store::Target needs = work.needs();
  run::Apply(
      store, std::move(episode), std::move(needs),
      [token = request.lease_token(), work = std::move(work)](run::Step& step) mutable {
        return Append(step, token, work);
      },
      std::move(done));
}

}  // namespace

void Service::StartEpisode(const run::Caller& caller, const v1::StartEpisodeRequest& request,
                           Done<v1::StartEpisodeResponse> done) {
  absl::StatusOr<std::string> token = run::NewSecret();
  if (!token.ok()) return done(token.status());
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  EpisodeStart start{.worker = arguments.CallId("worker", request.worker()),
                     .input_text = arguments.Text("input_text", request.input_text()),
                     .lease_duration = LeaseDuration(arguments, request, kDefaultLease),
                     .fresh_token = *std::move(token)};
  store::Target needs{.with_state = true};
  if (!request.request_id().empty()) {
    needs.receipt = arguments.CallId("request_id", request.request_id());
    start.call = {request.request_id(), run::DigestOf({"start", start.worker, start.input_text,
                                                       std::to_string(start.lease_duration)})};
  }
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, episode, std::move(needs),
      [start = std::move(start)](run::Step& step) mutable { return Start(step, start); },
      run::Replying(std::move(done), [drafts = drafts_.shared_from_this(), log = episode.log](
                                         run::Result& result, auto& reply) {
        // A start that adds no entry may still have fenced a model call.
        drafts->Notify(kPersons, log);
        reply.set_lease_token(result.lease_token);
        if (result.deadline != 0) run::SetTime(result.deadline, reply.mutable_lease_expire_time());
        reply.set_state_json(std::move(result.state_json));
        reply.set_state_version(result.state_version);
      }));
}

void Service::RenewLease(const run::Caller& caller, const v1::RenewLeaseRequest& request,
                         Done<v1::RenewLeaseResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  const store::Micros duration = LeaseDuration(arguments, request, 0);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, std::move(episode), {},
      [token = request.lease_token(), duration](run::Step& step) {
        return Renew(step, token, duration);
      },
      run::Replying(std::move(done), [](run::Result& result, auto& reply) {
        run::SetTime(result.deadline, reply.mutable_lease_expire_time());
      }));
}

void Service::SearchCapabilities(const run::Caller& caller,
                                 const v1::SearchCapabilitiesRequest& request,
                                 Done<v1::SearchCapabilitiesResponse> done) {
  run::Arguments arguments(caller);
  arguments.Text("query", request.query(), run::kMaxTitle);
  if (!arguments.ok()) return done(arguments.status());
  v1::SearchCapabilitiesResponse reply;
  if (std::optional<std::string> description = Discover(*catalog_.Current(), request.query())) {
    v1::Capability& capability = *reply.add_capabilities();
    capability.set_name(contract::kToolName);
    capability.set_description(*std::move(description));
  }
  done(std::move(reply));
}

void Service::PrepareCapability(const run::Caller& caller,
                                const v1::PrepareCapabilityRequest& request,
                                Done<v1::PrepareCapabilityResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  if (!arguments.ok()) return done(arguments.status());
  if (absl::Status known = RequireCapability(request.capability()); !known.ok()) return done(known);
  absl::StatusOr<contract::Tool> tool =
      catalog_.Current()->GetTool(contract::Dialect::kJsonSchema, {});
  if (!tool.ok()) return done(tool.status());
  run::Apply(
      store_, std::move(episode), {},
      [token = request.lease_token()](run::Step& step) { return Prepare(step, token); },
      run::Replying(std::move(done), [tool = *std::move(tool)](run::Result&, auto& reply) {
        reply.set_name(tool.name);
        reply.set_description(tool.description);
        reply.set_schema_json(tool.schema_json);
      }));
}

void Service::CallCapability(const run::Caller& caller, const v1::CallCapabilityRequest& request,
                             Done<v1::CallCapabilityResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  arguments.CallId("call_id", request.call_id());
  if (!arguments.ok()) return done(arguments.status());
  if (absl::Status known = RequireCapability(request.capability()); !known.ok()) return done(known);
  std::string buffer;
  const absl::StatusOr<std::string_view> content = contract::ArgumentsOf(request, buffer);
  if (!content.ok()) return done(content.status());
  done = drafts_.Replacing(episode, request.call_id(), std::move(done));
  run::Validate(*catalog_.Current(), request.call_id(), *content, request.hold_images(),
                [this, episode = std::move(episode), token = request.lease_token(),
                 done = std::move(done)](std::shared_ptr<run::Publication> publication) mutable {
                  run::Apply(
                      store_, std::move(episode), {.receipt = publication->call.id},
                      [token = std::move(token), publication](run::Step& step) {
                        return Present(step, token, *publication);
                      },
                      run::ReplyingWithVerdict(std::move(done), publication));
                });
}

void Service::AppendText(const run::Caller& caller,
                         const v1::PersonServiceAppendTextRequest& request,
                         Done<v1::PersonServiceAppendTextResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  arguments.Require(request.kind() == v1::KIND_THOUGHT || request.kind() == v1::KIND_PROGRESS,
                    "kind", "must be KIND_THOUGHT or KIND_PROGRESS; answers go through Propose");
  run::Addition addition = run::TextAddition(arguments, request, request.kind());
  if (!arguments.ok()) return done(arguments.status());
  done = drafts_.Replacing(episode, request.draft_id(), std::move(done));
  Add(store_, std::move(episode), request.lease_token(), std::move(addition),
      run::Replying(std::move(done)));
}

void Service::AppendData(const run::Caller& caller,
                         const v1::PersonServiceAppendDataRequest& request,
                         Done<v1::PersonServiceAppendDataResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  run::Addition addition = run::DataAddition(arguments, request);
  if (!arguments.ok()) return done(arguments.status());
  Add(store_, std::move(episode), request.lease_token(), std::move(addition),
      run::Replying(std::move(done)));
}

void Service::AppendWork(const run::Caller& caller,
                         const v1::PersonServiceAppendWorkRequest& request,
                         Done<v1::PersonServiceAppendWorkResponse> done) {
  AddWork(store_, caller, request, "steps", analytics::ReadSteps(request.steps()),
          run::Replying(std::move(done)));
}

void Service::AppendAnalytics(const run::Caller& caller,
                              const v1::PersonServiceAppendAnalyticsRequest& request,
                              Done<v1::PersonServiceAppendAnalyticsResponse> done) {
  AddWork(store_, caller, request, "messages_json",
          analytics::ReadMessages(request.messages_json()), run::Replying(std::move(done)));
}

void Service::Propose(const run::Caller& caller, const v1::ProposeRequest& request,
                      Done<v1::ProposeResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  arguments.Require(request.next().kind_case() != google::protobuf::Value::KIND_NOT_SET, "next",
                    "is required: null commits, and any other value keeps the episode running");
  if (!request.state_json().empty()) arguments.Json("state_json", request.state_json());
  Proposal proposal{.call = {arguments.CallId("request_id", request.request_id()),
                             run::DigestOf({"propose", request.reply(), request.state_json(),
                                            std::to_string(request.expected_state_version()),
                                            Bytes(request.next())})},
                    .commits = request.next().kind_case() == google::protobuf::Value::kNullValue,
                    .reply = arguments.Text("reply", request.reply()),
                    .draft_id = arguments.DraftId(request.draft_id()),
                    .state_json = request.state_json(),
                    .expected_state_version = request.expected_state_version()};
  if (!arguments.ok()) return done(arguments.status());
  done = drafts_.Replacing(episode, request.draft_id(), std::move(done));
  auto reply =
      run::Replying(std::move(done), [commits = proposal.commits](run::Result& result, auto& out) {
        out.set_state_version(result.state_version);
        out.set_committed(commits);
      });
  run::Apply(
      store_, std::move(episode), {.receipt = request.request_id()},
      [token = request.lease_token(), proposal = std::move(proposal)](run::Step& step) mutable {
        return person::Propose(step, token, proposal);
      },
      std::move(reply));
}

void Service::CancelEpisode(const run::Caller& caller, const v1::CancelEpisodeRequest& request,
                            Done<v1::CancelEpisodeResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  arguments.Text("reason", request.reason(), run::kMaxReason);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, std::move(episode), {},
      [request](run::Step& step) {
        return run::EndRun(step, v1::OUTCOME_CANCELLED, request.reason());
      },
      run::Replying(std::move(done)));
}

void Service::FailEpisode(const run::Caller& caller, const v1::FailEpisodeRequest& request,
                          Done<v1::FailEpisodeResponse> done) {
  run::Arguments arguments(caller);
  run::Name episode = arguments.RunName("episode", request.episode(), kPersons);
  arguments.Text("reason", request.reason(), run::kMaxReason);
  if (!arguments.ok()) return done(arguments.status());
  run::Apply(
      store_, std::move(episode), {},
      [request](run::Step& step) { return Fail(step, request.lease_token(), request.reason()); },
      run::Replying(std::move(done)));
}

void Service::GetPerson(const run::Caller& caller, const v1::GetPersonRequest& request,
                        Done<v1::GetPersonResponse> done) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.LogName("name", request.name(), kPersons);
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [name](store::Snapshot& snapshot, auto& reply) {
    const std::optional<store::Log> log = snapshot.FindLog(name.log);
    if (!log) return name.NotFound();
    Describe(*log, *reply.mutable_person());
    reply.mutable_person()->set_state_json(snapshot.State(log->id));
    return absl::OkStatus();
  });
}

void Service::ListPersons(const run::Caller& caller, const v1::ListPersonsRequest& request,
                          Done<v1::ListPersonsResponse> done) {
  run::Arguments arguments(caller);
  const run::Name all = arguments.Everything(kPersons);
  const run::Page page(arguments, "persons", request.page_token(),
                       arguments.PageSize(request.page_size()));
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [all, page](store::Snapshot& snapshot, auto& reply) {
    reply.set_next_page_token(run::ListLogs(
        snapshot, all, page, [&](const store::Log& log) { Describe(log, *reply.add_persons()); }));
    return absl::OkStatus();
  });
}

void Service::DeletePerson(const run::Caller& caller, const v1::DeletePersonRequest& request,
                           Done<v1::DeletePersonResponse> done) {
  run::Delete(store_, kPersons, caller, request.name(), std::move(done));
}

void Service::GetEpisode(const run::Caller& caller, const v1::GetEpisodeRequest& request,
                         Done<v1::GetEpisodeResponse> done) {
  run::Arguments arguments(caller);
  const run::Name name = arguments.RunName("name", request.name(), kPersons);
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [name](store::Snapshot& snapshot, auto& reply) {
    return run::GetRun(snapshot, name, *reply.mutable_episode());
  });
}

void Service::ListEpisodes(const run::Caller& caller, const v1::ListEpisodesRequest& request,
                           Done<v1::ListEpisodesResponse> done) {
  run::Arguments arguments(caller);
  const run::RunListing listing(arguments, kPersons, request);
  if (!arguments.ok()) return done(arguments.status());
  run::Answer(store_, std::move(done), [listing](store::Snapshot& snapshot, auto& reply) {
    return listing.Read(snapshot, *reply.mutable_episodes(), *reply.mutable_next_page_token());
  });
}

}  // namespace present::person
