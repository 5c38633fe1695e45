#include "daemon/server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "daemon/contract/observer.h"
#include "present/v1/admin.pb.h"

namespace present::server {
namespace {

using prometheus::ClientMetric;
using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;
using Buckets = Histogram::BucketBoundaries;

Buckets Times() { return {0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10}; }

double Seconds(std::chrono::steady_clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

// A series appears once it is used. Adding one twice gives the same series.
template <class Series, class Add>
Series& Lazily(std::atomic<Series*>& series, Add add) {
  if (series.load() == nullptr) series = &add();
  return *series.load();
}

std::vector<ClientMetric> SeriesOf(const prometheus::Collectable& family) {
  std::vector<prometheus::MetricFamily> collected = family.Collect();
  return collected.empty() ? std::vector<ClientMetric>() : std::move(collected.front().metric);
}

std::string LabelOf(const ClientMetric& series, const std::string& name) {
  return std::ranges::find(series.label, name, &ClientMetric::Label::name)->value;
}

std::int64_t CountOf(const ClientMetric& series) {
  return static_cast<std::int64_t>(series.counter.value);
}

class MethodMeter final : public CallMeter {
 public:
  MethodMeter(std::string method, Family<Counter>& calls, Family<Histogram>& times)
      : method_(std::move(method)), calls_(calls), times_(times) {}

  void Count(absl::StatusCode code) override {
    Lazily(by_code_.at(static_cast<std::size_t>(code)), [&]() -> Counter& {
      return calls_.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}});
    }).Increment();
  }

  void Time(std::chrono::steady_clock::duration time) override {
    Lazily(time_, [&]() -> Histogram& {
      return times_.Add({{"method", method_}}, Times());
    }).Observe(Seconds(time));
  }

 private:
  const std::string method_;
  Family<Counter>& calls_;
  Family<Histogram>& times_;
  std::array<std::atomic<Counter*>, static_cast<int>(absl::StatusCode::kUnauthenticated) + 1>
      by_code_{};
  std::atomic<Histogram*> time_ = nullptr;
};

// Counts responses by the block types and codes of their findings.
class FindingMeter {
 public:
  explicit FindingMeter(Family<Counter>& family) : family_(family) {}

  void Count(std::span<const contract::Finding> findings, contract::Observer::TypeOf type_of) {
    if (findings.empty()) return;
    // Once each: a table with a hundred blank cells is one mistake.
    std::set<std::pair<std::string_view, std::string_view>> kinds;
    for (const contract::Finding& finding : findings) kinds.emplace(type_of(finding), finding.code);
    std::lock_guard lock(mutex_);
    for (const auto& [type, code] : kinds) {
      // A plugin chooses its own codes.
      auto& codes = codes_[std::string(type)];
      if (codes.size() < kMaxCodes) codes.emplace(code);
      const std::string_view label = codes.contains(code) ? code : "other";
      family_.Add({{"block_type", std::string(type)}, {"code", std::string(label)}}).Increment();
    }
  }

  void Describe(google::protobuf::RepeatedPtrField<v1::FindingCount>& out) const {
    std::multimap<std::int64_t, ClientMetric, std::greater<>> by_count;
    for (const ClientMetric& series : SeriesOf(family_)) by_count.emplace(CountOf(series), series);
    for (const auto& [count, series] : by_count) {
      if (out.size() == 10) break;
      v1::FindingCount& finding = *out.Add();
      finding.set_block_type(LabelOf(series, "block_type"));
      finding.set_code(LabelOf(series, "code"));
      finding.set_count(count);
    }
  }

 private:
  static constexpr std::size_t kMaxCodes = 50;

  Family<Counter>& family_;
  std::mutex mutex_;
  std::map<std::string, std::set<std::string, std::less<>>> codes_;
};

void AddGauges(const v1::GetStatusResponse& now, std::vector<prometheus::MetricFamily>& families) {
  const auto family = [&](const std::string& name, const char* help) {
    families.push_back({"presentd_" + name, help, prometheus::MetricType::Gauge, {}});
  };
  const auto series = [&](std::int64_t value, std::vector<ClientMetric::Label> labels = {}) {
    ClientMetric& metric = families.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = static_cast<double>(value);
  };
  family("build_info", "Always 1.");
  series(1, {{"version", now.version()}});
  family("start_time_seconds", "When the daemon started, since the Unix epoch.");
  series(now.start_time().seconds());
  family("ready", "1 while the daemon takes writes.");
  series(now.ready() ? 1 : 0);
  family("watchers", "Open watches.");
  series(now.watchers());
  family("open_streams", "Open streams of any kind.");
  series(now.streams().used());
  family("open_streams_limit", "The most streams that may be open.");
  series(now.streams().limit());
  family("queued_bytes", "The size of the calls that are in the stores, or wait for them.");
  series(now.queued_bytes().used());
  family("queued_bytes_limit", "The most bytes that may be queued.");
  series(now.queued_bytes().limit());
  family("plugin_reload_failed", "1 if the latest reload of the plugins failed.");
  series(now.reload_error().empty() ? 0 : 1);
  family("plugin_up", "1 if a block type's plugin serves, and 0 while its process restarts.");
  for (const v1::Plugin& plugin : now.plugins()) {
    if (plugin.state() == v1::PLUGIN_STATE_DISABLED) continue;
    series(plugin.state() == v1::PLUGIN_STATE_READY ? 1 : 0, {{"type", plugin.type()}});
  }
}

class Prometheus final : public Metrics, private contract::Observer {
 public:
  Prometheus() {
    auto& family = Counters("limit_refusals_total", "Calls that a limit refused.");
    // In the order of Limit.
    for (const char* limit : {"request_size", "queued_bytes", "owner_queued_bytes", "streams",
                              "owner_streams", "owner_rate", "owner_storage"}) {
      refusals_.push_back(&family.Add({{"limit", limit}}));
    }
  }

  std::unique_ptr<CallMeter> ForMethod(const std::string& path) override {
    return std::make_unique<MethodMeter>(path.substr(1), calls_, call_times_);
  }

  store::CommitListener ForStore(const std::string& name) override {
    const prometheus::Labels labels{{"store", name}};
    return [time = &commit_times_.Add(labels, Times()),
            size = &commit_sizes_.Add(labels, Buckets{1, 2, 4, 8, 16, 32, 64, 128, 256, 1024}),
            failures = &commit_failures_.Add(labels)](const store::Commit& commit) {
      if (!commit.ok) return failures->Increment();
      time->Observe(Seconds(commit.time));
      size->Observe(static_cast<double>(commit.writes));
    };
  }

  contract::Observer& ForValidation() override { return *this; }

  absl::Status Refuse(Limit limit, const std::string& message) override {
    refusals_.at(static_cast<std::size_t>(limit))->Increment();
    return absl::ResourceExhaustedError(message);
  }

  std::string Text(const v1::GetStatusResponse& now) const override {
    std::vector<prometheus::MetricFamily> families = registry_.Collect();
    AddGauges(now, families);
    return prometheus::TextSerializer().Serialize(families);
  }

  void Describe(v1::Activity& out) const override {
    for (const ClientMetric& series : SeriesOf(calls_)) {
      out.set_calls(out.calls() + CountOf(series));
      const std::string code = LabelOf(series, "code");
      if (code != "OK") (*out.mutable_failed_calls())[code] += CountOf(series);
    }
    out.set_accepted_responses(static_cast<std::int64_t>(accepted_.Value()));
    out.set_refused_responses(static_cast<std::int64_t>(refused_.Value()));
    violations_.Describe(*out.mutable_violations());
    repairs_.Describe(*out.mutable_repairs());
    for (const ClientMetric& series : SeriesOf(commit_sizes_)) {
      out.set_commits(out.commits() + static_cast<std::int64_t>(series.histogram.sample_count));
      out.set_committed_writes(out.committed_writes() +
                               static_cast<std::int64_t>(series.histogram.sample_sum));
    }
    std::int64_t nanos = 0;
    for (const ClientMetric& series : SeriesOf(commit_times_)) {
      nanos += static_cast<std::int64_t>(series.histogram.sample_sum * 1e9);
    }
    out.mutable_commit_time()->set_seconds(nanos / 1'000'000'000);
    out.mutable_commit_time()->set_nanos(static_cast<int>(nanos % 1'000'000'000));
  }

 private:
  void Validated(const absl::StatusOr<contract::Verdict>& verdict, TypeOf type_of) override {
    if (!verdict.ok()) return failed_.Increment();
    (verdict->accepted() ? accepted_ : refused_).Increment();
    violations_.Count(verdict->violations, type_of);
    repairs_.Count(verdict->repairs, type_of);
  }

  Family<Counter>& Counters(const std::string& name, const char* help) {
    return prometheus::BuildCounter().Name("presentd_" + name).Help(help).Register(registry_);
  }
  Family<Histogram>& Histograms(const std::string& name, const char* help) {
    return prometheus::BuildHistogram().Name("presentd_" + name).Help(help).Register(registry_);
  }

  prometheus::Registry registry_;
  Family<Counter>& calls_ = Counters("calls_total", "Calls that have ended, by gRPC code.");
  Family<Histogram>& call_times_ =
      Histograms("call_duration_seconds", "From a unary call's arrival to its reply.");
  Family<Histogram>& commit_times_ =
      Histograms("commit_duration_seconds", "The time of a commit, with its sync.");
  Family<Histogram>& commit_sizes_ =
      Histograms("commit_batch_writes", "How many writes shared a commit.");
  Family<Counter>& commit_failures_ = Counters("commit_failures_total", "Commits that failed.");
  Family<Counter>& responses_ =
      Counters("responses_total", "Responses that were accepted, refused, or failed in a plugin.");
  Counter& accepted_ = responses_.Add({{"outcome", "accepted"}});
  Counter& refused_ = responses_.Add({{"outcome", "refused"}});
  Counter& failed_ = responses_.Add({{"outcome", "failed"}});
  FindingMeter violations_{Counters("violations_total", "Refused responses with this violation.")};
  FindingMeter repairs_{Counters("repairs_total", "Accepted responses with this repair.")};
  std::vector<Counter*> refusals_;
};

}  // namespace

std::unique_ptr<Metrics> Metrics::Create() { return std::make_unique<Prometheus>(); }

}  // namespace present::server
