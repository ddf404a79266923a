#pragma once

#include "acm/paths/path_query.h"

namespace ibx::acm {

// What a resolve message asks for.
struct ResolveRequest {
  std::optional<Address> source;
  std::optional<Address> destination;  // a name or IP address; else `path` has the destination
  PathRecord path;
  bool no_delay = false;
  bool query_sa = false;
};

// Fails with the status to reply with.
Result<ResolveRequest, Status> decode_resolve_request(Bytes message);

}  // namespace ibx::acm
