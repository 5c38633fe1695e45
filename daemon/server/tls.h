// The certificate of both ports.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"

namespace present::server {

// Paths of PEM files.
struct TlsFiles {
  // The certificate, and then its chain.
  std::string certificate;
  std::string key;
  // Optional. Every client must show a certificate from one of these authorities.
  std::string client_ca;
};

// Holds the latest set of files that was whole and consistent, so that a renewal which is half
// written, or wrong, interrupts nothing. Thread-safe.
class Tls {
 public:
  using ContextReference = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

  static absl::StatusOr<std::unique_ptr<Tls>> Load(TlsFiles files);
  ~Tls();

  // Reads the files again, and says whether it took new ones. For one thread.
  absl::StatusOr<bool> Reload();

  ContextReference Context() const;
  // Files in memory that always hold that set, for gRPC, which can only reload by watching files.
  TlsFiles CheckedFiles() const;
  // Whether the certificate is for this name or IP address.
  bool Covers(const std::string& host) const;

 private:
  explicit Tls(TlsFiles files);

  const TlsFiles files_;
  std::string contents_;
  int identity_copy_ = -1;
  int client_ca_copy_ = -1;
  mutable std::mutex mutex_;
  ContextReference context_;
};

}  // namespace present::server
