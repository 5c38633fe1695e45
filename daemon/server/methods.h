// The method table.
#pragma once

#include <vector>

#include "daemon/access/service.h"
#include "daemon/archive/service.h"
#include "daemon/backup/service.h"
#include "daemon/contract/service.h"
#include "daemon/person/service.h"
#include "daemon/preview/service.h"
#include "daemon/replay/service.h"
#include "daemon/server/health.h"
#include "daemon/server/method.h"
#include "daemon/server/status.h"
#include "daemon/session/service.h"

namespace present::server {

struct Services {
  contract::Service content;
  session::Service sessions;
  person::Service persons;
  preview::Service preview;
  replay::Service replay;
  archive::Service archive;
  backup::Service backups;
  access::Service tokens;
  Health health;
  StatusService status;
  store::Workers& workers;
};

std::vector<Method> Methods(Services& services);

}  // namespace present::server
