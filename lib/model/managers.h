#pragma once

#include <string>

#include "model/graph.h"
#include "wire/sm_info.h"

namespace ibx {

// A port that says that it has a subnet manager.
struct Manager {
  std::optional<PortRef> port;  // none for one that discovery missed, and that was asked by LID
  std::optional<SmInfo> info;   // its SM_Key is always zero
  std::string why_unknown;      // where there is no `info`: "no answer"

  [[nodiscard]] bool is_master() const { return info && info->get(SmInfo::state) == SmState::master; }
};

struct Managers {
  std::vector<Manager> all;
  Lid sm_lid{};  // where the local port believes the master to be
};

}  // namespace ibx
