// TLS on both ports, with curl, the C++ client and presentctl.
#include "tests/http/fixture.h"

namespace present::e2e {
namespace {

namespace fs = std::filesystem;

class TlsTest : public testing::Test {
 protected:
  TlsTest() {
    Issue("ca");
    Issue("server", "ca");
  }

  std::string File(const std::string& name) const { return folder_.path() / name; }

  // Writes NAME.pem and NAME.key. Without an issuer, it is an authority.
  void Issue(const std::string& name, const std::string& issuer = "") const {
    std::string command = fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={0} "
        "-keyout {0}.key -out {0}.pem -addext subjectAltName=IP:127.0.0.1,DNS:present.test",
        name);
    if (!issuer.empty()) command += fmt::format(" -CA {0}.pem -CAkey {0}.key", issuer);
    const harness::Exit exit =
        harness::Run({{"sh", "-c", "cd \"$0\" && " + command, folder_.path()}});
    ASSERT_EQ(exit.status, 0) << exit.err;
  }

  std::vector<std::string> Flags(std::vector<std::string> more = {}) const {
    more.insert(more.end(), {"--tls-cert", File("server.pem"), "--tls-key", File("server.key")});
    return more;
  }

  // The body of a call over HTTPS, or "" if it fails.
  std::string Curl(const Daemon& daemon, const std::string& ca,
                   std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"curl", "-s", "--noproxy", "*", "--cacert", File(ca), "--json", "{}",
                               "-H", "Authorization: Bearer " + daemon.token(),
                               "https://" + daemon.http_address() + kListSessions});
    return harness::Run({more}).out;
  }

  bool GrpcAnswers(const Daemon& daemon, client::Options options) const {
    options.address = daemon.address();
    options.token = daemon.token();
    const absl::StatusOr<Client> client = Client::Connect(options);
    return client.ok() &&
           client->CallOnce<v1::ListSessionsResponse>(v1::ListSessionsRequest()).ok();
  }

  bool BothAnswer(const Daemon& daemon, const std::string& ca) const {
    return Curl(daemon, ca) == "{}" && GrpcAnswers(daemon, {.tls_ca = File(ca)});
  }

  harness::TempDir folder_;
};

TEST_F(TlsTest, BothPortsSpeakOnlyTls) {
  Issue("stranger");
  const Daemon daemon({.flags = Flags()});
  EXPECT_TRUE(BothAnswer(daemon, "ca.pem"));
  EXPECT_EQ(Curl(daemon, "stranger.pem"), "");
  EXPECT_FALSE(GrpcAnswers(daemon, {.tls_ca = File("stranger.pem")}));
  EXPECT_FALSE(GrpcAnswers(daemon, {}));
  EXPECT_THAT(Get(daemon, "/healthz").body, HasSubstr("https://"));
  EXPECT_EQ(Curl(daemon, "ca.pem", {"-H", "Host: present.test"}), "{}");
  EXPECT_THAT(Curl(daemon, "ca.pem", {"-H", "Host: other.test"}), HasSubstr("permission_denied"));
  EXPECT_TRUE(StartTurn(daemon.Connect()).ok());
}

TEST_F(TlsTest, ClientCertificatesAreRequiredOnBothPorts) {
  Issue("clients");
  Issue("alice", "clients");
  const Daemon daemon({.flags = Flags({"--tls-client-ca", File("clients.pem")})});
  EXPECT_EQ(Curl(daemon, "ca.pem"), "");
  EXPECT_FALSE(GrpcAnswers(daemon, {.tls_ca = File("ca.pem")}));
  for (const auto& [name, is_known] :
       {std::pair<std::string, bool>("alice", true), {"server", false}}) {
    const std::vector<std::string> shown = {"--cert", File(name + ".pem"), "--key",
                                            File(name + ".key")};
    EXPECT_EQ(Curl(daemon, "ca.pem", shown), is_known ? "{}" : "");
    harness::Command list{{harness::BuildPath("bin/presentctl"), "list", "--address",
                           daemon.address(), "--ca", File("ca.pem")},
                          {{"PRESENTD_TOKEN", daemon.token()}}};
    list.argv.insert(list.argv.end(), shown.begin(), shown.end());
    EXPECT_EQ(harness::Run(list).status, is_known ? 0 : 1);
  }
}

TEST_F(TlsTest, ARenewalIsTakenUpOnceItIsWhole) {
  Issue("new-ca");
  Issue("new", "new-ca");
  const Daemon daemon({.flags = Flags()});
  const Client connected = daemon.ConnectTcp({.tls_ca = File("ca.pem")});
  fs::rename(File("new.pem"), File("server.pem"));
  ASSERT_TRUE(
      harness::Eventually([&] { return daemon.log().find("not the key") != std::string::npos; }));
  EXPECT_TRUE(BothAnswer(daemon, "ca.pem"));

  fs::rename(File("new.key"), File("server.key"));
  EXPECT_TRUE(harness::Eventually([&] { return BothAnswer(daemon, "new-ca.pem"); }));
  EXPECT_EQ(Curl(daemon, "ca.pem"), "");
  EXPECT_TRUE(StartTurn(connected).ok());
}

TEST_F(TlsTest, AChainWorksHoweverItWasSavedAndJoined) {
  Issue("middle", "ca");
  Issue("server", "middle");
  const auto as_saved = [&](const std::string& name) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : harness::ReadFile(File(name)))
      text += c == '\n' ? "\r\n" : std::string(1, c);
    return text.substr(0, text.size() - 2);
  };
  harness::WriteFile(File("server.pem"), as_saved("server.pem") + as_saved("middle.pem"));
  harness::WriteFile(File("server.key"), as_saved("server.key"));
  harness::WriteFile(File("saved-ca.pem"), as_saved("ca.pem"));
  const Daemon daemon({.flags = Flags()});
  EXPECT_EQ(Curl(daemon, "ca.pem"), "{}");
  EXPECT_TRUE(GrpcAnswers(daemon, {.tls_ca = File("saved-ca.pem")}));
}

TEST_F(TlsTest, ABadFileIsNamedWithItsFault) {
  harness::WriteFile(File("cut.pem"), harness::ReadFile(File("server.pem")).substr(0, 200));
  for (const auto& [certificate, key, fault] : {
           std::tuple("none.pem", "server.key", "none.pem: No such file"),
           {"server.key", "server.key", "server.key: it holds no certificate"},
           {"cut.pem", "server.key", "cut.pem: a certificate in it is damaged"},
           {"server.pem", "server.pem", "server.pem: it holds no private key"},
           {"server.pem", "ca.key", "ca.key: it is not the key"},
       }) {
    EXPECT_THAT(RefusalOf({"--tls-cert", File(certificate), "--tls-key", File(key)}),
                HasSubstr(fault));
  }
  EXPECT_THAT(RefusalOf({"--tls-client-ca", File("ca.pem")}), HasSubstr("--tls-cert"));
  const Daemon daemon;
  EXPECT_THAT([&] { daemon.ConnectTcp({.tls_ca = File("ca.key")}); },
              testing::ThrowsMessage<std::exception>(HasSubstr("ca.key holds no")));
}

TEST_F(TlsTest, BeyondLoopbackNeedsTlsOrAProxy) {
  for (const std::string flag : {"--listen", "--http-listen"}) {
    const auto log_of = [&](std::vector<std::string> argv) {
      argv.insert(argv.begin(), {harness::BuildPath("bin/presentd"), flag, "0.0.0.0:0"});
      harness::Process process({argv,
                                {{"PRESENTD_DATA_DIR", File("data")},
                                 {"PRESENTD_LISTEN", "127.0.0.1:0"},
                                 {"PRESENTD_HTTP_LISTEN", "127.0.0.1:0"}}});
      harness::Eventually([&] {
        return !process.Running() || process.err().find("listening") != std::string::npos;
      });
      return process.err();
    };
    EXPECT_THAT(log_of({}), HasSubstr(flag + " 0.0.0.0:0 is beyond loopback"));
    EXPECT_THAT(log_of({"--behind-tls-proxy"}), HasSubstr("listening"));
    EXPECT_THAT(log_of(Flags()), HasSubstr("listening"));
  }
}

}  // namespace
}  // namespace present::e2e
