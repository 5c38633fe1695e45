#include "daemon/server/tls.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "daemon/local/pem.h"

namespace present::server {
namespace {

template <class Object, auto Free>
using Owned = std::unique_ptr<Object, std::integral_constant<decltype(Free), Free>>;
using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;

// One of the operator's files.
struct Pem {
  absl::Status Read() {
    if (path.empty()) return absl::OkStatus();
    std::optional<std::string> pem = local::ReadPem(path);
    if (!pem) return Fault(std::strerror(errno));
    text = *std::move(pem);
    return absl::OkStatus();
  }

  Bio Open() const { return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))); }

  absl::StatusOr<std::vector<Certificate>> Certificates() const {
    const Bio in = Open();
    std::vector<Certificate> certificates;
    while (X509* next = PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr)) {
      certificates.emplace_back(next);
    }
    const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
    ERR_clear_error();
    if (!reached_end) return Fault("a certificate in it is damaged or cut off");
    if (certificates.empty()) return Fault("it holds no certificate in PEM form");
    return certificates;
  }

  absl::Status Fault(std::string_view cause) const {
    ERR_clear_error();
    return absl::FailedPreconditionError(fmt::format("cannot use {} {}: {}", flag, path, cause));
  }

  absl::Status Refused() const {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    return Fault(reason != nullptr ? reason : "OpenSSL refuses it");
  }

  std::string_view flag;
  std::string path;
  std::string text;
};

absl::Status UseIdentity(const Pem& certificate, const Pem& key, SSL_CTX* context) {
  const absl::StatusOr<std::vector<Certificate>> chain = certificate.Certificates();
  if (!chain.ok()) return chain.status();
  // OpenSSL would otherwise ask the terminal for a pass phrase.
  const auto no_phrase = [](char*, int, int, void*) { return -1; };
  const Owned<EVP_PKEY, EVP_PKEY_free> secret(
      PEM_read_bio_PrivateKey(key.Open().get(), nullptr, no_phrase, nullptr));
  if (!secret) return key.Fault("it holds no private key in PEM form without a pass phrase");
  if (X509_check_private_key(chain->front().get(), secret.get()) != 1) {
    return key.Fault("it is not the key of the first certificate in " + certificate.path);
  }
  if (SSL_CTX_use_certificate(context, chain->front().get()) != 1) return certificate.Refused();
  if (SSL_CTX_use_PrivateKey(context, secret.get()) != 1) return key.Refused();
  for (std::size_t i = 1; i < chain->size(); ++i) {
    if (SSL_CTX_add1_chain_cert(context, (*chain)[i].get()) != 1) return certificate.Refused();
  }
  return absl::OkStatus();
}

absl::Status RequireClientCertificates(const Pem& client_ca, SSL_CTX* context) {
  const absl::StatusOr<std::vector<Certificate>> authorities = client_ca.Certificates();
  if (!authorities.ok()) return authorities.status();
  for (const Certificate& authority : *authorities) {
    if (X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) != 1 ||
        SSL_CTX_add_client_CA(context, authority.get()) != 1) {
      return client_ca.Refused();
    }
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without a name, OpenSSL fails each client that resumes a session.
  constexpr unsigned char kName[] = "presentd";
  SSL_CTX_set_session_id_context(context, kName, sizeof(kName));
  return absl::OkStatus();
}

// Makes `descriptor` a file in memory that holds `text`, in one step.
absl::Status Publish(const std::string& text, int& descriptor) {
  const int file = memfd_create("tls", MFD_CLOEXEC);
  const bool done = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text) &&
                    (descriptor < 0 || dup3(file, descriptor, O_CLOEXEC) >= 0);
  absl::Status status = done ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot set up TLS");
  if (descriptor < 0) {
    descriptor = file;
  } else if (file >= 0) {
    close(file);
  }
  return status;
}

std::string PathOf(int descriptor) {
  return descriptor < 0 ? "" : fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace

Tls::Tls(TlsFiles files) : files_(std::move(files)), context_(nullptr, SSL_CTX_free) {}

Tls::~Tls() {
  for (const int descriptor : {identity_copy_, client_ca_copy_}) {
    if (descriptor >= 0) close(descriptor);
  }
}

absl::StatusOr<std::unique_ptr<Tls>> Tls::Load(TlsFiles files) {
  std::unique_ptr<Tls> tls(new Tls(std::move(files)));
  if (absl::Status status = tls->Reload().status(); !status.ok()) return status;
  return tls;
}

absl::StatusOr<bool> Tls::Reload() {
  Pem certificate{"--tls-cert", files_.certificate};
  Pem key{"--tls-key", files_.key};
  Pem client_ca{"--tls-client-ca", files_.client_ca};
  absl::Status status;
  for (Pem* file : {&certificate, &key, &client_ca}) status.Update(file->Read());
  if (!status.ok()) return status;
  const std::string identity = certificate.text + key.text + "\n";
  if (context_ && identity + client_ca.text == contents_) return false;

  ContextReference context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // For TLS 1.2: only ciphers with forward secrecy and authenticated encryption, as gRPC has.
  SSL_CTX_set_cipher_list(context.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  status = UseIdentity(certificate, key, context.get());
  if (status.ok() && !client_ca.path.empty()) {
    status = RequireClientCertificates(client_ca, context.get());
    if (status.ok()) status = Publish(client_ca.text, client_ca_copy_);
  }
  if (status.ok()) status = Publish(identity, identity_copy_);
  if (!status.ok()) return status;
  contents_ = identity + client_ca.text;
  const std::lock_guard lock(mutex_);
  context_ = std::move(context);
  return true;
}

Tls::ContextReference Tls::Context() const {
  const std::lock_guard lock(mutex_);
  SSL_CTX_up_ref(context_.get());
  return {context_.get(), SSL_CTX_free};
}

TlsFiles Tls::CheckedFiles() const {
  return {PathOf(identity_copy_), PathOf(identity_copy_), PathOf(client_ca_copy_)};
}

bool Tls::Covers(const std::string& host) const {
  const ContextReference context = Context();
  X509* certificate = SSL_CTX_get0_certificate(context.get());
  return X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1 ||
         X509_check_ip_asc(certificate, host.c_str(), 0) == 1;
}

}  // namespace present::server
