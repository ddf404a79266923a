#pragma once

#include "resolve/resolver.h"

namespace ibx {

// Follows a port that the user gave by name or GUID, since a subnet manager may move its LID to another port. For
// one-shot commands: it runs the loop.
class LidFollower {
 public:
  using Search = std::function<Result<Destination>()>;

  // `search` has just led to `lid`.
  LidFollower(Engine& engine, Lid lid, Search search);

  // Where the port is, if it has moved. Fails if another port has its LID, and its new one cannot be found.
  Result<std::optional<Endpoint>> check();

 private:
  std::optional<Guid> port_at(Lid lid);

  Engine& engine_;
  SaClient sa_;
  Search search_;
  Lid lid_;
  bool asks_by_smp_;
  std::optional<Guid> guid_;
};

}  // namespace ibx
