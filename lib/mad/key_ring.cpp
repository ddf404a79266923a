#include "mad/key_ring.h"

#include <algorithm>
#include <tuple>

#include "wire/node_info.h"
#include "wire/port_info.h"

namespace ibx {
namespace {

constexpr Duration key_files_lifetime = std::chrono::seconds(1);

bool has_real_key(const KeysByGuid& keys) {
  return std::ranges::any_of(keys, [](const auto& entry) { return entry.second != 0; });
}

// The default folder is used only if it has real keys and lists the local port. OpenSM writes these files for a fabric
// without keys too, and a host may be on fabrics that its OpenSM does not manage.
Result<KeyFiles> parse_if_keyed_for(const KeyFiles::Texts& texts, Guid local_port) {
  KeysByGuid m_keys, vs_keys;
  IBX_TRY(add_key_lines(texts.guid2mkey, texts.folder + "/guid2mkey", m_keys));
  IBX_TRY(add_key_lines(texts.guid2vskey, texts.folder + "/guid2vskey", vs_keys));
  if (m_keys.contains(local_port) && has_real_key(m_keys)) return KeyFiles::parse(texts);
  if (!vs_keys.contains(local_port) || !has_real_key(vs_keys)) return KeyFiles();
  return KeyFiles{.folder = texts.folder, .vs_keys = std::move(vs_keys)};
}

// Picks the folder that lists the local port, or else the first.
Result<KeyFiles> parse_one_for(std::span<const KeyFiles::Texts> folders, Guid local_port) {
  std::optional<KeyFiles> chosen;
  for (const KeyFiles::Texts& texts : folders) {
    KeyFiles files = IBX_TRY(KeyFiles::parse(texts));
    if (files.m_keys.empty() && files.vs_keys.empty()) {
      return fail("{} has no keys: it is not a folder with a readable guid2mkey or guid2vskey", texts.folder);
    }
    if (!chosen || files.m_keys.contains(local_port) || files.vs_keys.contains(local_port)) chosen = std::move(files);
  }
  return std::move(chosen).value_or(KeyFiles());
}

// Most replies of a discovery are of such a port, which is not the one that was addressed and so shows no LID.
bool is_active_outer_port(const Mad& reply) {
  const auto info = PortInfo::from(reply.get_bytes(Mad::smp_data));
  const auto asked = static_cast<PortNumber>(reply.get(Mad::modifier));
  return asked != 0 && asked != info.get(PortInfo::local_port) && info.get(PortInfo::state) == PortState::active;
}

}  // namespace

Result<> KeyRing::reload(TimePoint now) {
  read_at_ = now;
  Result<> read = read_folders();
  failure_ = read ? std::nullopt : std::optional(read.error());
  if (!read) digest_.reset();
  return read;
}

void KeyRing::keep_fresh(TimePoint now) {
  if (!read_at_ || now >= *read_at_ + key_files_lifetime) std::ignore = reload(now);
}

Result<> KeyRing::read_folders() {
  std::vector<KeyFiles::Texts> folders;
  for (const std::string& folder : options_.key_folders) folders.push_back(IBX_TRY(KeyFiles::Texts::read(folder)));
  const bool is_default = folders.empty();
  if (is_default) {
    if (options_.default_key_folder.empty()) return {};
    // An unreadable default folder is normal for users other than root. It is an error only if keys were read from it
    // before.
    Result<KeyFiles::Texts> texts = KeyFiles::Texts::read(options_.default_key_folder);
    if (!texts) return files_.folder.empty() ? Result<>() : Failed(texts.error());
    folders.push_back(*std::move(texts));
  }
  size_t digest = 0;
  for (const KeyFiles::Texts& texts : folders) digest = digest * 31 + texts.digest();
  if (std::exchange(digest_, digest) == digest) return {};
  const Guid local_port = transport_.port().gid.guid;
  take(IBX_TRY(is_default ? parse_if_keyed_for(folders.front(), local_port) : parse_one_for(folders, local_port)));
  return {};
}

void KeyRing::take(KeyFiles files) {
  files_ = std::move(files);
  keys_differ_ = std::ranges::any_of(
      files_.m_keys, [this](const auto& entry) { return entry.second != files_.m_keys.begin()->second; });
  holders_.clear();
  for (const auto& [port, range] : files_.lids) {
    for (unsigned lid = raw(range.first); lid <= raw(range.last); ++lid) {
      const auto [holder, is_new] = holders_.try_emplace(static_cast<Lid>(lid), port);
      if (!is_new) holder->second = Guid{};
    }
  }
}

Result<Guid> KeyRing::holder_of(Lid lid) const {
  if (lid == transport_.port().lid) return transport_.port().gid.guid;
  const auto holder = holders_.find(lid);
  if (holder != holders_.end() && holder->second != Guid{}) return holder->second;
  return fail("{}/guid2lid does not tell which port has that LID", files_.folder);
}

Result<KeyRing::Destination> KeyRing::destination_of(const Request& smp) const {
  Destination at{transport_.port().gid.guid};
  if (smp.to.lid != permissive_lid) at.port_guid = IBX_TRY(holder_of(smp.to.lid));
  if (smp.mad.get(Mad::mad_class) != MadClass::directed_smp) return at;
  const Bytes path = smp.mad.get_bytes(Mad::initial_path);
  for (const PortNumber port : path.first(std::min<size_t>(smp.mad.get(Mad::hop_count), path.size()))) {
    const CabledPort exit{at.port_guid, port};
    if (keys_differ_ && !in_init_.empty() && in_init_.contains(exit)) {
      return fail("the link is in Init, so {}/neighbors may be older than its cable", files_.folder);
    }
    const auto far = files_.neighbors.find(exit);
    if (far == files_.neighbors.end()) return fail("{}/neighbors does not tell which port is there", files_.folder);
    at = {far->second.port_guid, exit};
  }
  return at;
}

Result<uint64_t> KeyRing::m_key_for(const Request& smp) const {
  if (!uses_files()) return options_.m_key;
  if (failure_) return Failed(*failure_);
  const auto key = files_.m_keys.find(IBX_TRY(destination_of(smp)).port_guid);
  if (key == files_.m_keys.end()) return fail("{}/guid2mkey does not have that port", files_.folder);
  return key->second;
}

Result<std::optional<uint64_t>> KeyRing::vs_key_of(Guid port) const {
  if (failure_) return Failed(*failure_);
  if (files_.vs_keys.empty()) return std::nullopt;
  const auto key = files_.vs_keys.find(port);
  if (key == files_.vs_keys.end()) return fail("{}/guid2vskey does not have that port", files_.folder);
  return key->second;
}

void KeyRing::set_lids(Guid port, KeyFiles::LidRange range) {
  const KeyFiles::LidRange former = std::exchange(files_.lids[port], range);
  for (unsigned lid = raw(former.first); lid <= raw(former.last); ++lid) {
    const auto holder = holders_.find(static_cast<Lid>(lid));
    if (holder != holders_.end() && holder->second == port) holders_.erase(holder);
  }
  for (unsigned lid = raw(range.first); lid <= raw(range.last); ++lid) holders_[static_cast<Lid>(lid)] = port;
}

void KeyRing::learn(Guid port, Lid lid) {
  if (!uses_files() || !is_unicast(lid)) return;
  const KeyFiles::LidRange known = files_.lids[port];
  const bool is_known = known.first <= lid && lid <= known.last;
  set_lids(port, is_known ? known : KeyFiles::LidRange{lid, lid});
}

void KeyRing::learn(const Request& smp, const Mad& reply) {
  const uint16_t attribute = reply.get(Mad::attribute);
  const Bytes data = reply.get_bytes(Mad::smp_data);
  if (!has_m_keys()) {
    constexpr uint8_t ignores_gets = 2;
    const bool is_local =
        smp.to.lid == permissive_lid ? smp.mad.get(Mad::hop_count) == 0 : smp.to.lid == transport_.port().lid;
    was_answered_ |= !is_local;
    if (is_local && attribute == PortInfo::id) {
      local_port_is_protected_ |= PortInfo::from(data).get(PortInfo::m_key_protection) >= ignores_gets;
    }
  }
  if (!uses_files() || (attribute != NodeInfo::id && attribute != PortInfo::id)) return;
  if (attribute == PortInfo::id && in_init_.empty() && is_active_outer_port(reply)) return;
  const Result<Destination> at = destination_of(smp);
  if (!at) return;
  if (attribute == NodeInfo::id) {
    const auto info = NodeInfo::from(data);
    const CabledPort found{info.get(NodeInfo::port_guid), info.get(NodeInfo::local_port)};
    if (info.get(NodeInfo::type) != NodeType::switch_node) adapters_.insert(found.port_guid);
    if (at->exit) {
      files_.neighbors[*at->exit] = found;
      files_.neighbors.try_emplace(found, *at->exit);
    } else if (smp.to.lid != permissive_lid && found.port_guid != at->port_guid) {
      holders_[smp.to.lid] = found.port_guid;
    }
    return;
  }
  const auto info = PortInfo::from(data);
  const auto asked = static_cast<PortNumber>(reply.get(Mad::modifier));
  if (info.get(PortInfo::state) == PortState::init) {
    in_init_.insert({at->port_guid, asked});
  } else {
    in_init_.erase({at->port_guid, asked});
  }
  // An adapter's other ports have other GUIDs, and a switch's ports but 0 have no LID.
  const Lid lid = info.get(PortInfo::lid);
  const bool is_addressee =
      asked == 0 || (asked == info.get(PortInfo::local_port) && adapters_.contains(at->port_guid));
  if (is_addressee && is_unicast(lid)) {
    set_lids(at->port_guid, {lid, static_cast<Lid>(raw(lid) + (1U << info.get(PortInfo::lmc)) - 1)});
  }
}

}  // namespace ibx
