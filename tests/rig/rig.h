// The daemon's services over real stores and plugins, in this process, with a fake clock.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>

#include "daemon/archive/service.h"
#include "daemon/person/service.h"
#include "daemon/replay/service.h"
#include "daemon/session/service.h"
#include "tests/harness/files.h"
#include "tests/rig/parsed.h"

namespace present::rig {

using Sessions = session::Service;
using Persons = person::Service;
using Replay = replay::Service;
using store::kSecond;

// Fails the test if `text` is not the message's text format.
void ParseText(const std::string& text, google::protobuf::Message& message);
// `text` as a string of the text format.
std::string Quote(std::string_view text);
// The arguments of a small response.
std::string Answer(std::string_view summary, std::string_view phase = "final");

template <class Value>
absl::StatusOr<Value> Await(const std::function<void(run::Done<Value>)>& start) {
  auto promise = std::make_shared<std::promise<absl::StatusOr<Value>>>();
  start([promise](absl::StatusOr<Value> value) { promise->set_value(std::move(value)); });
  return promise->get_future().get();
}

template <class Reply>
auto AwaitNext(run::Source<Reply>& source) {
  return Parsed(Await<std::optional<Reply>>([&](auto done) { source.Next(done); }));
}

MATCHER_P(Fails, code, "") {
  *result_listener << arg.status();
  return arg.status().code() == code;
}
using enum absl::StatusCode;

class Rig {
 public:
  Rig();
  ~Rig();

  // Closes the stores and opens them again.
  void Restart();
  store::Micros now() const { return now_; }
  void Advance(store::Micros time) { now_ += time; }
  void EndLapsedRuns();
  // Trims what ended longer than `age` ago.
  void Trim(const run::Family& family, store::Micros age);

  template <class Service>
  Service& Get() {
    return std::get<Service>(*services_);
  }

  // Calls a method with a request in text format, which is also a format string.
  template <class Service, class Request, class Reply, class... Argument>
  auto Try(void (Service::*method)(const run::Caller&, const Request&, run::Done<Reply>),
           std::string_view text = "", const Argument&... arguments) {
    Request request;
    ParseText(fmt::vformat(text, fmt::make_format_args(arguments...)), request);
    return Parsed(Await<Reply>(
        [&](run::Done<Reply> done) { (Get<Service>().*method)(caller, request, done); }));
  }

  // The same, for a call that must succeed.
  template <class Method, class... Argument>
  auto Do(Method method, std::string_view text = "", const Argument&... arguments) {
    return Try(method, text, arguments...).value();
  }

  // Opens a turn, says one thing and completes it: three entries.
  void Exchange(const std::string& turn, const std::string& question, const std::string& answer);
  // Gives the lease's fields for later requests: `episode: … lease_token: …`.
  std::string Lease(const std::string& episode, const std::string& more = "");

  // Every entry, through as many pages as it takes.
  std::vector<v1::Entry> Entries(const std::string& parent, const std::string& more = "");
  std::vector<std::string> Texts(const std::string& parent, const std::string& more = "");

  absl::StatusOr<std::string> Export(const std::string& name);
  absl::StatusOr<v1::ImportResponse> Import(std::string_view file, const std::string& name = "",
                                            std::size_t piece_size = 1 << 20);

  const std::shared_ptr<preview::Board>& board() const { return board_; }

  // Who makes the calls.
  run::Caller caller;

 private:
  harness::TempDir dir_;
  std::atomic<store::Micros> now_ = 1'800'000'000 * kSecond;
  std::shared_ptr<preview::Board> board_;
  std::unique_ptr<store::Store> sessions_;
  std::unique_ptr<store::Store> persons_;
  std::optional<store::Workers> workers_;
  std::optional<std::tuple<Sessions, Persons, Replay, archive::Service>> services_;
};

}  // namespace present::rig
