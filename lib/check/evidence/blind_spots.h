#pragma once

#include <vector>

#include "check/evidence/link_changes.h"

namespace ibx::check {

// Where a cable may be that the graph lacks. Nothing that could be there may be called missing.
class BlindSpots {
 public:
  BlindSpots(const Layout& layout, std::span<const LinkChange> changes);

  [[nodiscard]] bool anywhere() const { return anywhere_; }
  [[nodiscard]] bool at(NodeIndex node) const { return everywhere_ || sight_[node] != Sight::clear; }
  [[nodiscard]] bool between(NodeIndex a, NodeIndex b) const {
    return (at(a) && at(b)) || sight_[a] == Sight::changing || sight_[b] == Sight::changing;
  }

 private:
  // A link that is up shows at both its ends, but one that has just gone may be known at only one.
  enum class Sight : uint8_t { clear, blind, changing };

  void mark(NodeIndex node, Sight sight);

  std::vector<Sight> sight_;  // by node
  bool anywhere_ = false;
  bool everywhere_ = false;  // part of the fabric is left out, and nothing says where
};

}  // namespace ibx::check
