// Wires the daemon together. Ports open last and close first.
#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "daemon/backup/restore.h"
#include "daemon/local/address.h"
#include "daemon/local/data_dir.h"
#include "daemon/preview/board.h"
#include "daemon/run/sweep.h"
#include "daemon/server/cautious_clock.h"
#include "daemon/server/data_dir.h"
#include "daemon/server/flags.h"
#include "daemon/server/grpc_server.h"
#include "daemon/server/http_server.h"
#include "daemon/server/http_site.h"
#include "daemon/server/limits.h"
#include "daemon/server/log.h"
#include "daemon/server/maintenance.h"
#include "daemon/server/methods.h"
#include "daemon/server/metrics.h"
#include "daemon/server/periodic.h"
#include "daemon/server/quota.h"
#include "daemon/store/embedded.h"
#include "daemon/store/postgres/postgres.h"

namespace present::server {
namespace {

using store::kSecond;

constexpr store::Micros kSweepPause = kSecond / 4;
constexpr store::Micros kBookmarkPause = 15 * kSecond;

store::Micros Now() { return absl::ToUnixMicros(absl::Now()); }

// The time by which a chore deletes.
store::Micros Believed(CautiousClock& clock, store::Micros now) {
  // Unlike the steady clock, this one goes on while the machine is suspended.
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const bool doubted = clock.doubts();
  now = clock.Believed(now, absl::ToInt64Microseconds(absl::DurationFromTimespec(uptime)));
  if (clock.doubts() && !doubted) {
    Log(Level::kWarn, "the clock has jumped forwards; for a day, deletions go by the time before");
  }
  return now;
}

// Logs a chore's failure once, not at every round.
class Chore {
 public:
  explicit Chore(std::string_view what) : what_(what) {}

  void Report(const absl::Status& status) {
    if (!status.ok() && status != last_) {
      Log(Level::kError, what_, {{"error", std::string(status.message())}});
    }
    last_ = status;
  }

 private:
  std::string_view what_;
  absl::Status last_;
};

absl::StatusOr<store::Stores> OpenStores(const Flags& flags,
                                         const store::CommitListeners& on_commit) {
  if (absl::Status status = store::CheckIsNotMoving(flags.data_dir); !status.ok()) return status;
  if (flags.database.empty()) return store::OpenEmbedded(flags.data_dir, Now, on_commit);
  if (store::HasEmbedded(flags.data_dir) && !store::WereMoved(flags.data_dir)) {
    Log(Level::kWarn, "the stores in the data folder are not served; presentctl move moves them");
  }
  return store::postgres::Open({flags.database, on_commit, [](const absl::Status& health) {
                                  health.ok()
                                      ? Log(Level::kInfo, "the database takes writes again")
                                      : Log(Level::kError, "the database does not take writes",
                                            {{"error", std::string(health.message())}});
                                }});
}

void StartSweeping(store::Store& store, const run::Family& family, store::Micros retention,
                   std::vector<std::jthread>& threads) {
  threads.push_back(Every(kSweepPause, [&, chore = Chore("cannot end lapsed runs")](auto) mutable {
    chore.Report(run::EndLapsedRuns(store, family));
  }));
  if (retention == 0) return;
  const std::function cutoff_at = [retention, clock = CautiousClock()](store::Micros now) mutable {
    return Believed(clock, now) - retention;
  };
  threads.push_back(Every(std::clamp(retention / 10, kSweepPause, 600 * kSecond),
                          [&, cutoff_at, chore = Chore("cannot trim old runs")](auto stop) mutable {
                            chore.Report(run::TrimOldRuns(store, cutoff_at, stop));
                          }));
}

void StartTending(Gate& gate, const GateParts& parts, std::vector<std::jthread>& threads) {
  const auto every = [&](store::Micros pause, std::string_view failure, auto work) {
    threads.push_back(
        Every(pause, [work, chore = Chore(failure)](auto) mutable { chore.Report(work()); }));
  };
  // Apart from the others, which may wait for a database.
  threads.push_back(Every(kSweepPause, [&gate, parts](auto) {
    gate.Review();
    parts.limits.Tidy();
  }));
  every(kSweepPause, "cannot look for revoked tokens", [parts] { return parts.keyring.Refresh(); });
  every(60 * kSecond, "cannot remove expired tokens", [parts, clock = CautiousClock()]() mutable {
    return parts.keyring.Purge(Believed(clock, Now()));
  });
  every(kSweepPause, "cannot measure what owners store", [parts] { return parts.quota.Measure(); });
}

// Null for ports that need no TLS.
absl::StatusOr<std::unique_ptr<Tls>> LoadTls(const Flags& flags) {
  if (!flags.tls.certificate.empty()) return Tls::Load(flags.tls);
  for (const auto& [flag, address] :
       {std::pair("--listen", flags.listen), {"--http-listen", flags.http.listen}}) {
    if (flags.behind_tls_proxy || local::IsLoopback(local::HostOf(address))) continue;
    return absl::FailedPreconditionError(
        fmt::format("{} {} is beyond loopback, where tokens would travel in the clear: give "
                    "--tls-cert and --tls-key, or --behind-tls-proxy if a proxy provides TLS",
                    flag, address));
  }
  return nullptr;
}

std::jthread StartRenewing(Tls& tls) {
  return Every(kSecond, [&, chore = Chore("keeping the last good certificate")](auto) mutable {
    const absl::StatusOr<bool> renewed = tls.Reload();
    chore.Report(renewed.status());
    if (renewed.value_or(false)) Log(Level::kInfo, "loaded a new certificate");
  });
}

// Each HTTP watcher needs a descriptor, and the stores must not run out of them.
std::size_t MakeRoomForConnections(const LimitFlags& limits) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return std::min<std::size_t>(files.rlim_cur / 2, limits.max_streams + 10'000);
}

std::string ShellWord(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
  });
  return plain ? text : "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

void Announce(const Flags& flags, int port, int http_port, const std::string& viewer_url) {
  const std::filesystem::path dir = std::filesystem::absolute(flags.data_dir).lexically_normal();
  std::string command =
      ShellWord(std::filesystem::canonical("/proc/self/exe").replace_filename("presentctl"));
  if (flags.data_dir != local::DefaultDataDir()) command += " --data-dir " + ShellWord(dir);
  Log(Level::kInfo, "listening",
      {{"address", local::WithPort(flags.listen, port)},
       {"http_address", local::WithPort(flags.http.listen, http_port)},
       {"viewer_url", viewer_url},
       {"socket", (dir / local::kSocketFile).string()},
       {"try", command + " demo"}});
}

// Returns at SIGTERM or SIGINT.
void HandleSignals(const sigset_t& signals, contract::Catalog& catalog) {
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) {
    const absl::Status status = catalog.Reload();
    status.ok() ? Log(Level::kInfo, "reloaded the plugins")
                : Log(Level::kError, "the reload failed, and the old plugins go on serving",
                      {{"error", std::string(status.message())}});
  }
}

absl::Status Serve(const Flags& flags) {
  // Before any thread starts, so that only HandleSignals gets them.
  sigset_t signals;
  sigemptyset(&signals);
  for (int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe or a file size limit is an error for one call, not the end of the daemon.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  const absl::StatusOr<std::unique_ptr<Tls>> tls = LoadTls(flags);
  if (!tls.ok()) return tls.status();
  if (absl::Status status = backup::CheckFitToServe(flags.data_dir); !status.ok()) return status;
  if (absl::Status status = ClaimDataDir(flags.data_dir); !status.ok()) return status;
  const absl::StatusOr<std::string> token = AdminToken(flags.data_dir);
  if (!token.ok()) return token.status();
  const std::unique_ptr<Metrics> metrics = Metrics::Create();
  const auto catalog = contract::Catalog::Load(
      {.folders = flags.plugin_dirs,
       .disabled = flags.disabled_types,
       .call_deadline = std::chrono::milliseconds(flags.plugin_deadline / 1000),
       .observer = &metrics->ForValidation()});
  if (!catalog.ok()) return catalog.status();
  CommitFailures failures;
  const auto on_commit = [&](const std::string& store) {
    return [&failures, count = metrics->ForStore(store)](const store::Commit& commit) {
      failures.Note(commit);
      count(commit);
    };
  };
  const auto opened = OpenStores(flags, {on_commit("sessions"), on_commit("persons")});
  if (!opened.ok()) return opened.status();

  const run::Stores stores{*opened->sessions, *opened->persons};
  access::Keyring keyring(*opened->tokens, *token, Now);
  Limits limits(flags.limits, *metrics);
  Quota quota(flags.limits.owner_storage, stores, *metrics);
  if (absl::Status status = quota.Measure(); !status.ok()) return status;
  store::Workers workers(3);
  const auto drafts = std::make_shared<preview::Board>(stores);
  Services services{contract::Service(**catalog),
                    {stores.sessions, **catalog, *drafts},
                    {stores.persons, **catalog, *drafts},
                    {drafts, **catalog},
                    replay::Service(stores, drafts),
                    {stores, **catalog, workers, Now},
                    {flags.database.empty() ? flags.data_dir : "", workers, Now},
                    access::Service(keyring),
                    Health(stores, failures),
                    {stores, services.content, services.health, limits, *metrics, Now()},
                    workers};
  const std::vector<Method> methods = Methods(services);
  const GateParts gate_parts{keyring, limits, quota, *metrics};
  const std::unique_ptr<Gate> gate = Gate::Create(gate_parts, methods);
  const Probes probes{[&] { return services.health.Ready(); },
                      [&] { return services.status.MetricsText(); }};

  std::vector<std::jthread> chores;
  StartSweeping(stores.sessions, run::kSessions, flags.session_retention, chores);
  StartSweeping(stores.persons, run::kPersons, flags.person_retention, chores);
  StartTending(*gate, gate_parts, chores);
  chores.push_back(Every(kBookmarkPause, [&](auto) { services.replay.SendBookmarks(); }));
  chores.push_back(Every(kSecond, [&](auto) { services.health.Poll(); }));
  if (*tls) chores.push_back(StartRenewing(**tls));

  const auto http = HttpServer::Open({flags.http.listen, tls->get(),
                                      std::chrono::milliseconds(flags.http.timeout / 1000),
                                      MakeRoomForConnections(flags.limits)});
  if (!http.ok()) return http.status();
  const auto site =
      MakeHttpSite(flags.http, (*http)->port(), tls->get(), methods, *gate, workers, probes);
  if (!site.ok()) return site.status();
  services.status.SetViewerUrl(site->url);
  const local::SocketAddress socket(flags.data_dir);
  const auto server = GrpcServer::Start({socket.uri(), flags.listen, tls->get()}, methods, *gate);
  if (!server.ok()) return server.status();
  (*http)->Serve(site->route);
  Announce(flags, (*server)->port(), (*http)->port(), site->url);
  HandleSignals(signals, **catalog);
  Log(Level::kInfo, "stopping");
  services.health.BeginToStop();
  gate->Stop();
  return absl::OkStatus();
}

}  // namespace
}  // namespace present::server

int main(int argc, char** argv) {
  namespace server = present::server;
  const std::variant<server::Flags, int> parsed = server::ParseFlags(argc, argv);
  if (const int* exit_code = std::get_if<int>(&parsed)) return *exit_code;
  const auto& flags = std::get<server::Flags>(parsed);
  if (!flags.check.empty() || !flags.restore.empty()) return server::Maintain(flags);
  server::StartLogging(flags.log_level);
  const absl::Status status = server::Serve(flags);
  if (!status.ok()) server::Log(server::Level::kError, std::string(status.message()));
  return status.ok() ? 0 : 1;
}
