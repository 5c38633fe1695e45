// A store of a million entries against one of 10,000: reads, start-up and memory.

#include "present/v1/session.pb.h"
#include "tests/bench/filler.h"
#include "tests/bench/measure.h"
#include "tests/bench/parts.h"

namespace present::bench {
namespace {

constexpr char kAbsentWord[] = "zeppelin";

struct Store {
  explicit Store(int entries) : fill_ms(Milliseconds([&] { Fill(server.daemon(), entries); })) {}

  // Until it has answered a read.
  double StartMilliseconds() {
    server.daemon().Stop();
    return Milliseconds([&] {
      server.daemon().Restart();
      client = server.daemon().Connect();
      v1::GetSessionRequest request;
      request.set_name(kShortSession);
      Require(client.Call<v1::GetSessionResponse>(request));
    });
  }

  Server server;
  client::Client client = server.daemon().Connect();
  double fill_ms;
};

void OpenLastPage(const client::Client& client) {
  v1::ListEntriesRequest request;
  request.set_parent(kLongSession);
  request.set_newest_first(true);
  Require(Require(client.Call<v1::ListEntriesResponse>(request)).entries_size() == 100,
          "a full page of entries");
}

void ListSessions(const client::Client& client) {
  const auto page = Require(client.Call<v1::ListSessionsResponse>(v1::ListSessionsRequest()));
  Require(page.sessions_size() == 100, "a full page of Sessions");
}

void ListTurns(const client::Client& client) {
  v1::ListTurnsRequest request;
  request.set_parent(kLongSession);
  Require(Require(client.Call<v1::ListTurnsResponse>(request)).turns_size() == 100,
          "a full page of turns");
}

void FindFirstHits(const client::Client& client) {
  v1::SearchRequest request;
  request.set_parent(kLongSession);
  request.set_query(kCommonWord);
  Require(Require(client.Call<v1::SearchResponse>(request)).hits_size() == 20,
          "a full page of hits");
}

using Read = std::function<void(const client::Client&)>;

// A word that is nowhere makes the search read every entry, through every page.
Read SearchThrough(const char* parent) {
  return [parent](const client::Client& client) {
    v1::SearchRequest request;
    request.set_parent(parent);
    request.set_query(kAbsentWord);
    Require(client.ForEachPage<v1::SearchResponse>(request, [](const v1::SearchResponse& page) {
      Require(page.hits().empty(), "no hit");
      return true;
    }));
  };
}

}  // namespace

void MeasureScale(Report& report) {
  report.Section("By the size of the store", "1,000,000", "10,000");
  Store large(1'000'000);
  Store small(10'000);
  const harness::Daemon& large_daemon = large.server.daemon();
  const harness::Daemon& small_daemon = small.server.daemon();
  constexpr Target kFlat{Target::kAtMost, 1.25};
  report.Compare("filling it through the API, ms", large.fill_ms, small.fill_ms);
  report.Compare("peak memory while filling, MiB", large_daemon.PeakMegabytes(),
                 small_daemon.PeakMegabytes());
  Samples large_starts, small_starts;
  for (int i = 0; i < 11; ++i) {
    large_starts.push_back(large.StartMilliseconds());
    small_starts.push_back(small.StartMilliseconds());
  }
  report.Compare("from a start to the first reply, ms", Median(large_starts), Median(small_starts),
                 kFlat);
  report.Compare("idle memory after that, MiB", large_daemon.Megabytes(), small_daemon.Megabytes(),
                 kFlat);
  report.Figure("  with a million entries, in MB", large_daemon.Megabytes() * 1.048576,
                Target{Target::kAtMost, 40});

  report.Section("Reads by the size of the store, ms", "1,000,000", "10,000");
  const auto compare = [&](const char* what, const Read& read, int repeats,
                           std::optional<Target> target) {
    Samples on_large;
    Samples on_small;
    for (int i = 0; i < repeats; ++i) {
      on_large.push_back(Milliseconds([&] { read(large.client); }));
      on_small.push_back(Milliseconds([&] { read(small.client); }));
    }
    report.Compare(what, Median(on_large), Median(on_small), target);
  };
  constexpr Target kTwice{Target::kAtMost, 2};
  compare("last page of the long Session", OpenLastPage, 301, kTwice);
  compare("list Sessions", ListSessions, 301, kTwice);
  compare("list the long Session's turns", ListTurns, 301, kTwice);
  compare("search the long Session, first 20 hits", FindFirstHits, 301, kTwice);
  compare("search all of a Session of 50 entries", SearchThrough(kShortSession), 301, kTwice);
  compare("search all of the long Session", SearchThrough(kLongSession), 5, {});
  compare("search all of the store", SearchThrough(""), 3, {});
  report.Compare("peak memory after these, MiB", large_daemon.PeakMegabytes(),
                 small_daemon.PeakMegabytes(), kFlat);
}

}  // namespace present::bench
