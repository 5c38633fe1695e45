#include "daemon/server/methods.h"

#include <fmt/core.h>

#include <cstdlib>

#include "daemon/server/wire.h"

namespace present::server {
namespace {

using google::protobuf::Descriptor;

template <class Reply>
run::Done<Reply> Serialising(run::Done<std::string> done) {
  return [done = std::move(done)](absl::StatusOr<Reply> reply) {
    reply.ok() ? done(reply->SerializeAsString()) : done(std::move(reply).status());
  };
}

// The path of the method that takes `request`, among those of its file that stream or do not.
std::string PathOf(const Descriptor* request, bool streams) {
  for (int s = 0; s < request->file()->service_count(); ++s) {
    const auto& service = *request->file()->service(s);
    for (int m = 0; m < service.method_count(); ++m) {
      const auto& method = *service.method(m);
      if (method.input_type() == request &&
          (method.client_streaming() || method.server_streaming()) == streams) {
        return fmt::format("/{}/{}", std::string(service.full_name()), std::string(method.name()));
      }
    }
  }
  std::abort();
}

// Only a method that touches an owner's data takes the caller.
template <class Service, class Handle, class... Argument>
auto Invoke(Service& service, Handle handle, const run::Caller& caller, Argument&&... arguments) {
  if constexpr (std::is_invocable_v<Handle, Service&, Argument...>) {
    return (service.*handle)(std::forward<Argument>(arguments)...);
  } else {
    return (service.*handle)(caller, std::forward<Argument>(arguments)...);
  }
}

template <class Request, class Reply, class Service, class Handle>
Method UnaryRow(Service& service, Handle handle) {
  return {.path = PathOf(Request::descriptor(), false),
          .unary = [&service, handle](const run::Caller& caller, std::string_view bytes,
                                      run::Done<std::string> done) {
            Request request;
            if (absl::Status status = Parse(bytes, request); !status.ok()) return done(status);
            Invoke(service, handle, caller, request, Serialising<Reply>(std::move(done)));
          }};
}

template <class Service, class Request, class Reply>
Method Row(Service& service, void (Service::*handle)(const Request&, run::Done<Reply>)) {
  return UnaryRow<Request, Reply>(service, handle);
}

template <class Service, class Request, class Reply>
Method Row(Service& service,
           void (Service::*handle)(const run::Caller&, const Request&, run::Done<Reply>)) {
  return UnaryRow<Request, Reply>(service, handle);
}

template <class Reply>
struct SerialisingSource final : ByteSource {
  void Next(run::Done<std::optional<std::string>> done) override {
    source->Next([done = std::move(done)](absl::StatusOr<std::optional<Reply>> reply) {
      if (!reply.ok()) return done(std::move(reply).status());
      done(*reply ? std::optional((*reply)->SerializeAsString()) : std::nullopt);
    });
  }

  std::shared_ptr<run::Source<Reply>> source;
};

template <class Service, class Request, class Reply>
Method Row(Service& service,
           absl::StatusOr<std::shared_ptr<run::Source<Reply>>> (Service::*open)(const run::Caller&,
                                                                                const Request&)) {
  return {.path = PathOf(Request::descriptor(), true),
          .source = [&service, open](const run::Caller& caller, std::string_view bytes)
              -> absl::StatusOr<std::shared_ptr<ByteSource>> {
            Request request;
            if (absl::Status status = Parse(bytes, request); !status.ok()) return status;
            auto source = (service.*open)(caller, request);
            if (!source.ok()) return source.status();
            auto serialising = std::make_shared<SerialisingSource<Reply>>();
            serialising->source = *std::move(source);
            return serialising;
          }};
}

template <class Request, class Reply>
struct ParsingSink final : ByteSink {
  void Add(std::string_view bytes, std::function<void(absl::Status)> done) override {
    Request request;
    if (absl::Status status = Parse(bytes, request); !status.ok()) return done(status);
    sink->Add(std::move(request), std::move(done));
  }
  void Finish(run::Done<std::string> done) override {
    sink->Finish(Serialising<Reply>(std::move(done)));
  }

  std::shared_ptr<run::Sink<Request, Reply>> sink;
};

template <class Service, class Request, class Reply>
Method Row(Service& service,
           std::shared_ptr<run::Sink<Request, Reply>> (Service::*open)(const run::Caller&)) {
  return {.path = PathOf(Request::descriptor(), true),
          .sink = [&service, open](const run::Caller& caller) {
            auto parsing = std::make_shared<ParsingSink<Request, Reply>>();
            parsing->sink = (service.*open)(caller);
            return parsing;
          }};
}

Method Public(Method method) {
  method.needs_token = false;
  return method;
}

Method Endless(Method method) {
  method.endless = true;
  return method;
}

Method OnWorker(store::Workers& workers, Method method) {
  method.unary = [&workers, unary = method.unary](const run::Caller& caller, std::string_view bytes,
                                                  run::Done<std::string> done) {
    workers.Post([unary, caller, bytes = std::string(bytes), done](std::size_t) {
      unary(caller, bytes, done);
    });
  };
  return method;
}

}  // namespace

std::vector<Method> Methods(Services& services) {
  auto& [content, sessions, persons, replay, archive, health, workers] = services;
  return {
      Row(content, &contract::Service::Validate),
      Row(content, &contract::Service::GetTool),
      Row(content, &contract::Service::Render),
      Row(content, &contract::Service::ListPlugins),
      OnWorker(workers, Row(content, &contract::Service::ReloadPlugins)),

      Row(sessions, &session::Service::StartTurn),
      Row(sessions, &session::Service::Publish),
      Row(sessions, &session::Service::AppendText),
      Row(sessions, &session::Service::AppendData),
      OnWorker(workers, Row(sessions, &session::Service::AppendWork)),
      OnWorker(workers, Row(sessions, &session::Service::AppendAnalytics)),
      Row(sessions, &session::Service::KeepTurnAlive),
      Row(sessions, &session::Service::EndTurn),
      Row(sessions, &session::Service::GetSession),
      Row(sessions, &session::Service::ListSessions),
      Row(sessions, &session::Service::UpdateSession),
      Row(sessions, &session::Service::DeleteSession),
      Row(sessions, &session::Service::GetTurn),
      Row(sessions, &session::Service::ListTurns),

      Row(persons, &person::Service::StartEpisode),
      Row(persons, &person::Service::RenewLease),
      Row(persons, &person::Service::SearchCapabilities),
      Row(persons, &person::Service::PrepareCapability),
      Row(persons, &person::Service::CallCapability),
      Row(persons, &person::Service::AppendText),
      Row(persons, &person::Service::AppendData),
      OnWorker(workers, Row(persons, &person::Service::AppendWork)),
      OnWorker(workers, Row(persons, &person::Service::AppendAnalytics)),
      Row(persons, &person::Service::Propose),
      Row(persons, &person::Service::CancelEpisode),
      Row(persons, &person::Service::FailEpisode),
      Row(persons, &person::Service::GetPerson),
      Row(persons, &person::Service::ListPersons),
      Row(persons, &person::Service::DeletePerson),
      Row(persons, &person::Service::GetEpisode),
      Row(persons, &person::Service::ListEpisodes),

      Row(replay, &replay::Service::ListEntries),
      Endless(Row(replay, &replay::Service::Watch)),
      Row(replay, &replay::Service::ListRows),
      Row(replay, &replay::Service::GetHistory),
      Row(replay, &replay::Service::Search),

      Row(archive, &archive::Service::Export),
      Row(archive, &archive::Service::Import),

      Public(Row(health, &Health::Check)),
      Public(Endless(Row(health, &Health::Watch))),
  };
}

}  // namespace present::server
