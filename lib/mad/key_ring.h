// Which key a MAD must carry. A wrong one raises a trap and starts a lease after which the port unlocks, so a request
// whose key is in doubt is not sent.
#pragma once

#include <unordered_set>

#include "config/key_files.h"
#include "mad/engine.h"

namespace ibx {

inline constexpr std::string_view how_to_give_keys =
    "it needs M_Keys: give OpenSM's cache folder with --keys, or one key with -y; --source sa needs none";

class KeyRing {
 public:
  // The options and the transport must outlive it.
  KeyRing(const EngineOptions& options, const Transport& transport) : options_(options), transport_(transport) {}

  // Reads the files again. After a failure, and until the next success, no port's key is known.
  Result<> reload(TimePoint now);
  // The same, unless that was done a moment ago: keys can be renewed while a command runs.
  void keep_fresh(TimePoint now);

  // Errors say why the key is unknown, and never show one.
  [[nodiscard]] Result<uint64_t> m_key_for(const Request& smp) const;
  // None where no file has VS_Keys.
  [[nodiscard]] Result<std::optional<uint64_t>> vs_key_of(Guid port) const;
  [[nodiscard]] bool has_m_keys() const { return uses_files() || options_.m_key != 0; }
  // True if the local port is protected by an M_Key, we have no key, and no other port has answered yet. A timeout then
  // most likely means a locked port, not a dead one.
  [[nodiscard]] bool expects_lock() const { return local_port_is_protected_ && !was_answered_; }

  // Updates the neighbours and LIDs from a reply, which is newer than OpenSM's files.
  void learn(const Request& smp, const Mad& reply);
  // The same from the SA, which gives a port's first LID.
  void learn(Guid port, Lid lid);

 private:
  using CabledPort = KeyFiles::CabledPort;

  // The port that an SMP reaches, and the one by which it leaves the node before.
  struct Destination {
    Guid port_guid{};
    std::optional<CabledPort> exit;
  };

  [[nodiscard]] bool uses_files() const { return failure_ || !files_.m_keys.empty(); }
  Result<> read_folders();
  void take(KeyFiles files);
  [[nodiscard]] Result<Destination> destination_of(const Request& smp) const;
  [[nodiscard]] Result<Guid> holder_of(Lid lid) const;
  void set_lids(Guid port, KeyFiles::LidRange range);

  const EngineOptions& options_;
  const Transport& transport_;
  std::optional<TimePoint> read_at_;
  std::optional<size_t> digest_;
  std::optional<Error> failure_;

  KeyFiles files_;
  bool keys_differ_ = false;
  std::unordered_map<Lid, Guid> holders_;  // zero for a LID that several ports claim
  std::unordered_set<Guid> adapters_;      // ports whose NodeInfo shows that they are not a switch's
  std::unordered_set<CabledPort, KeyFiles::CabledPortHash>
      in_init_;  // ports in Init, whose neighbour the SM may not know yet

  bool local_port_is_protected_ = false, was_answered_ = false;
};

}  // namespace ibx
