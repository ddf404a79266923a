#pragma once

#include "mad/batch.h"
#include "mad/smp.h"
#include "model/graph.h"
#include "wire/sm_info.h"

namespace ibx {

// A port that says that it has a subnet manager.
struct Manager {
  std::optional<PortRef> port;  // none for one that discovery missed, and that was asked by LID
  MadResult<SmInfo> info;

  [[nodiscard]] bool is_master() const { return info && info->get(SmInfo::state) == SmState::master; }
};

struct Managers {
  std::vector<Manager> all;
  Lid sm_lid{};  // where the local port believes the master to be
};

// Asks each subnet manager of a graph for its state. Unless there is exactly one master, it waits and asks again, since
// that is also how a handover looks. Destroying it stops it.
class ManagerReader {
 public:
  // The graph must outlive it. `done` runs once, from the event loop, and may destroy the reader.
  ManagerReader(Engine& engine, const Graph& graph, bool graph_is_complete, std::function<void(Managers)> done);

 private:
  void ask_all();
  void ask(size_t index);
  void ask_at(const SmpAddress& address, size_t index);
  void judge();
  void add_newcomer();

  const Graph& graph_;
  bool graph_is_complete_;
  std::function<void(Managers)> done_;
  Managers managers_;
  size_t announced_ = 0;  // so many of the managers said so during discovery
  bool is_second_try_ = false;
  Timer pause_;
  Batch batch_;
};

}  // namespace ibx
