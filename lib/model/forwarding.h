#pragma once

#include <bitset>
#include <map>
#include <set>

#include "model/failure.h"
#include "wire/smp_tables.h"

namespace ibx {

inline constexpr PortNumber no_route = LinearForwardingBlock::no_route;

// A switch's linear forwarding table, at a byte for each LID.
class UnicastTable {
 public:
  static constexpr unsigned block_of(Lid lid) { return raw(lid) / LinearForwardingBlock::entries; }

  // LinearFDBTop; none if the table is unknown altogether.
  [[nodiscard]] std::optional<Lid> top() const { return top_; }
  // Blocks that it adds are unread.
  void set_top(Lid top);
  [[nodiscard]] unsigned block_count() const { return static_cast<unsigned>(is_read_.size()); }
  // As the switch gave it, with any entries above the top. None if it was not read.
  [[nodiscard]] std::optional<LinearForwardingBlock> block(unsigned number) const;
  // One that lies above the top is ignored.
  void set_block(unsigned number, const LinearForwardingBlock& block);

  // `no_route` above the top, and none where it is unknown. It may name a port that the switch lacks.
  [[nodiscard]] std::optional<PortNumber> exit_for(Lid lid) const;

 private:
  std::optional<Lid> top_;
  std::vector<PortNumber> exits_;
  std::vector<bool> is_read_;
};

using PortMask = std::bitset<256>;

// A switch's multicast forwarding table. Most of one is empty.
struct MulticastTable {
  struct Place {
    uint16_t block;    // which 32 MLIDs
    uint8_t position;  // which 16 ports
    friend auto operator<=>(const Place&, const Place&) = default;
  };

  std::optional<uint16_t> mlid_count;                // how many are in use, from 0xc000; none if that is unknown
  std::map<Place, MulticastForwardingBlock> blocks;  // those that mark a port
  std::set<Place> unread;

  void set_block(Place place, const MulticastForwardingBlock& masks);
  // None where it is unknown, even in part.
  [[nodiscard]] std::optional<PortMask> ports_for(Lid mlid) const;
  // Those that mark a port, in order.
  [[nodiscard]] std::vector<Lid> mlids() const;
};

// Up to MulticastFDBTop, or to the capacity where the switch has no top.
uint16_t mlids_in_use(const SwitchInfo& info);

struct SwitchTables {
  NodeIndex node = 0;
  UnicastTable unicast;
  MulticastTable multicast;
  std::optional<bool> adaptive_routing;  // if on, `unicast` shows one of several paths. None: it did not say
};

// A way through a switch.
struct Turn {
  NodeIndex node = 0;
  PortNumber in = 0, out = 0;
  friend auto operator<=>(const Turn&, const Turn&) = default;
};

// Bit n stands for SL n. Zero is unknown.
using SlSet = uint16_t;

// What decides whether virtual lanes break a cycle of links.
struct Lanes {
  std::map<PortRef, std::vector<SlSet>> path_sls;  // by the source's end port, then by destination LID
  std::map<Lid, SlSet> group_sls;                  // by MLID
  std::map<Turn, SlToVlTable> sl_to_vl;            // of the turns into links that lie on a cycle
  std::string why_incomplete;                      // the first thing that could not be read
};

// Blocks of the linear tables, each as a switch and a block's number.
using TableBlocks = std::set<std::pair<NodeIndex, unsigned>>;

// Which tables are wanted.
struct TableParts {
  bool unicast = false;
  bool multicast = false;
  // For judging them: whether adaptive routing is on, and a second reading of suspect blocks.
  bool evidence = false;
  uint16_t least_mlids = 0;  // so many are read even above a switch's top, where it ignores them
  bool lanes = false;        // if the evidence shows a cycle of links. That costs the SA a query for each host

  static constexpr TableParts all() { return {.unicast = true, .multicast = true, .evidence = true, .lanes = true}; }
  [[nodiscard]] constexpr bool any() const { return unicast || multicast; }
};

// The forwarding tables of a fabric's switches.
struct Tables {
  std::vector<SwitchTables> switches;  // in order of node
  std::optional<Lanes> lanes;
  // In the same order, one for each switch of which something is unread. Or just one, of kind `not_run`.
  std::vector<Failure> failures;

  // Null where nothing is known.
  [[nodiscard]] const SwitchTables* find(NodeIndex node) const;
};

}  // namespace ibx
