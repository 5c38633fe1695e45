// Turns a service's member function, of any shape, into a method over serialised messages.
#pragma once

#include <fmt/core.h>

#include <cstdlib>

#include "daemon/server/method.h"
#include "daemon/server/wire.h"

namespace present::server {

inline std::string BytesOf(const google::protobuf::Message& reply) {
  return reply.SerializeAsString();
}
template <class Reply>
std::string BytesOf(const run::Serialised<Reply>& reply) {
  return *reply.bytes;
}

inline run::SharedBytes SharedBytesOf(const google::protobuf::Message& reply) {
  return run::Share(BytesOf(reply));
}
template <class Reply>
run::SharedBytes SharedBytesOf(const run::Serialised<Reply>& reply) {
  return reply.bytes;
}

template <class Reply>
run::Done<Reply> Serialising(run::Done<std::string> done) {
  return [done = std::move(done)](absl::StatusOr<Reply> reply) {
    reply.ok() ? done(BytesOf(*reply)) : done(std::move(reply).status());
  };
}

// The path of the method that takes `request`, among those of its file that stream or do not.
inline std::string PathOf(const google::protobuf::Descriptor* request, bool streams) {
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
auto Invoke(Service& service, Handle handle, const access::Bearer& caller,
            Argument&&... arguments) {
  if constexpr (std::is_invocable_v<Handle, Service&, Argument...>) {
    return (service.*handle)(std::forward<Argument>(arguments)...);
  } else {
    return (service.*handle)(caller, std::forward<Argument>(arguments)...);
  }
}

template <class Request, class Reply, class Service, class Handle>
Method Unary(Service& service, Handle handle) {
  return {.path = PathOf(Request::descriptor(), false),
          .unary = [&service, handle](const access::Bearer& caller, std::string_view bytes,
                                      run::Done<std::string> done) {
            Request request;
            if (absl::Status status = Parse(bytes, request); !status.ok()) return done(status);
            Invoke(service, handle, caller, request, Serialising<Reply>(std::move(done)));
          }};
}

template <class Service, class Request, class Reply>
Method Shape(Service& service, void (Service::*handle)(const Request&, run::Done<Reply>)) {
  return Unary<Request, Reply>(service, handle);
}

template <class Service, class Caller, class Request, class Reply>
Method Shape(Service& service,
             void (Service::*handle)(const Caller&, const Request&, run::Done<Reply>)) {
  return Unary<Request, Reply>(service, handle);
}

template <class Reply>
void SerialiseNext(run::Source<Reply>& source, run::Done<std::optional<run::SharedBytes>> done) {
  source.Next([done = std::move(done)](absl::StatusOr<std::optional<Reply>> reply) {
    if (!reply.ok()) return done(std::move(reply).status());
    done(*reply ? std::optional(SharedBytesOf(**reply)) : std::nullopt);
  });
}

template <class Request, class Taker>
void ParseAndAdd(Taker& taker, std::string_view bytes, std::function<void(absl::Status)> done) {
  Request request;
  if (absl::Status status = Parse(bytes, request); !status.ok()) return done(status);
  taker.Add(std::move(request), std::move(done));
}

template <class Reply>
struct SerialisingSource final : ByteSource {
  void Next(run::Done<std::optional<run::SharedBytes>> done) override {
    SerialiseNext(*source, std::move(done));
  }

  std::shared_ptr<run::Source<Reply>> source;
};

template <class Service, class Request, class Reply>
Method Shape(Service& service, absl::StatusOr<std::shared_ptr<run::Source<Reply>>> (Service::*open)(
                                   const run::Caller&, const Request&)) {
  return {.path = PathOf(Request::descriptor(), true),
          .source = [&service, open](const access::Bearer& caller, std::string_view bytes)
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
    ParseAndAdd<Request>(*sink, bytes, std::move(done));
  }
  void Finish(run::Done<std::string> done) override {
    sink->Finish(Serialising<Reply>(std::move(done)));
  }

  std::shared_ptr<run::Sink<Request, Reply>> sink;
};

template <class Service, class Request, class Reply>
Method Shape(Service& service,
             std::shared_ptr<run::Sink<Request, Reply>> (Service::*open)(const run::Caller&)) {
  return {.path = PathOf(Request::descriptor(), true),
          .sink = [&service, open](const access::Bearer& caller) {
            auto parsing = std::make_shared<ParsingSink<Request, Reply>>();
            parsing->sink = (service.*open)(caller);
            return parsing;
          }};
}

template <class Request, class Reply>
struct ParsingDuplex final : ByteDuplex {
  void Add(std::string_view bytes, std::function<void(absl::Status)> done) override {
    ParseAndAdd<Request>(*duplex, bytes, std::move(done));
  }
  void EndRequests() override { duplex->EndRequests(); }
  void Next(run::Done<std::optional<run::SharedBytes>> done) override {
    SerialiseNext<Reply>(*duplex, std::move(done));
  }

  std::shared_ptr<run::Duplex<Request, Reply>> duplex;
};

template <class Service, class Request, class Reply>
Method Shape(Service& service,
             std::shared_ptr<run::Duplex<Request, Reply>> (Service::*open)(const run::Caller&)) {
  return {.path = PathOf(Request::descriptor(), true),
          .duplex = [&service, open](const access::Bearer& caller) {
            auto parsing = std::make_shared<ParsingDuplex<Request, Reply>>();
            parsing->duplex = (service.*open)(caller);
            return parsing;
          }};
}

}  // namespace present::server
