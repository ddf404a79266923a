// The nodes that the records of some fabrics know of, from which `history --only` chooses.
#pragma once

#include "history/event_scope.h"
#include "history/record.h"
#include "model/naming/name_index.h"

namespace ibx::history {

class RecordedNodes {
 public:
  // The names must outlive this.
  explicit RecordedNodes(const NodeNameMap& names) : names_(names) {}

  // The next fabric, as the exporter remembers it.
  void add_fabric(Snapshot remembered);
  // Whether these names could mean a node that the remembered fabrics lack.
  [[nodiscard]] bool may_lack(std::span<const std::string> lists) const;
  // A node that has been retired is only in its events, so this reads all of them. Add the fabrics first.
  void add_retired(size_t fabric, Record& record);

  [[nodiscard]] const NameIndex& index() const { return index_; }
  // One for each fabric. `chosen` are places in index(), in order.
  [[nodiscard]] std::vector<EventScope> scopes_of(std::span<const NodeIndex> chosen) const;

 private:
  const NodeNameMap& names_;
  NameIndex index_;
  std::vector<Snapshot> fabrics_;
  std::vector<std::pair<size_t, check::PlaceEnd>> retired_;  // with their fabrics
};

}  // namespace ibx::history
