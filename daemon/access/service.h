// The token methods of AdminService.
#pragma once

#include "daemon/access/bearer.h"
#include "daemon/access/keyring.h"
#include "daemon/run/handler.h"
#include "present/v1/admin.pb.h"

namespace present::access {

class Service {
 public:
  explicit Service(Keyring& keyring) : keyring_(keyring) {}

  void CreateToken(const Bearer& caller, const v1::CreateTokenRequest& request,
                   run::Done<v1::CreateTokenResponse> done);
  void ListTokens(const Bearer& caller, const v1::ListTokensRequest& request,
                  run::Done<v1::ListTokensResponse> done);
  void RevokeToken(const Bearer& caller, const v1::RevokeTokenRequest& request,
                   run::Done<v1::RevokeTokenResponse> done);
  void GetCaller(const Bearer& caller, const v1::GetCallerRequest& request,
                 run::Done<v1::GetCallerResponse> done);

 private:
  Keyring& keyring_;
};

}  // namespace present::access
