#include "acm/addresses/description_index.h"

#include "base/text.h"

namespace ibx::acm {

std::optional<GidResult> DescriptionIndex::known(const Address& name) const {
  if (!fetched_) return std::nullopt;
  const Duration age = sa_.loop().now() - *fetched_;
  if (options_.address_lifetime && age >= *options_.address_lifetime) return std::nullopt;
  // A flapping port must not have every host fetch every node record again and again.
  const GidResult found = find(name);
  if (age >= least_refetch_gap && (changed_ || !found)) return std::nullopt;
  return found;
}

void DescriptionIndex::look_up(const Address& name, Done done, const EventLoop::Action& on_query) {
  waiting_.emplace_back(name, std::move(done));
  if (std::exchange(fetching_, true)) return;
  const bool had_changed = std::exchange(changed_, false);
  const auto on_answer = [this, had_changed](const SaResult<std::vector<NodeRecord>>& records) {
    fetching_ = false;
    if (records) {
      index(*records);
    } else {
      changed_ |= had_changed;
    }
    for (const auto& [wanted, answer] : std::exchange(waiting_, {})) {
      answer(records ? find(wanted) : tl::make_unexpected(status_for(records.error())));
    }
  };
  sa_.get_table(SaQuery<NodeRecord>().where(NodeRecord::type, NodeType::adapter), SaQueue::Turn::in_order, on_answer,
                on_query);
}

void DescriptionIndex::index(const std::vector<NodeRecord>& records) {
  owners_.clear();
  fetched_ = sa_.loop().now();
  for (const NodeRecord& record : records) {
    const Owner owner{record.get(NodeRecord::node_guid), record.get(NodeRecord::port_guid),
                      record.get(NodeRecord::port)};
    const std::string_view description = trim(record.description_text());
    if (record.get(NodeRecord::type) != NodeType::adapter || description.empty()) continue;
    add_owner(description, owner);
    add_owner(description.substr(0, description.find(' ')), owner);
  }
}

// The ports of one adapter share a description; the lowest stands for it.
void DescriptionIndex::add_owner(std::string_view name, const Owner& owner) {
  Owner& held = owners_.emplace(to_lower(name), owner).first->second;
  if (held.node != owner.node) held.disputed = true;
  if (!held.disputed && owner.port_number < held.port_number) held = owner;
}

GidResult DescriptionIndex::find(const Address& name) const {
  const auto found = owners_.find(to_string(name.folded()));
  if (found == owners_.end()) return tl::make_unexpected(Status::no_data);
  if (found->second.disputed) {
    log_.detail("refusing the name '{}': several adapters have that description", found->first);
    return tl::make_unexpected(Status::bad_destination);
  }
  return Gid{port_.gid.prefix, found->second.port};
}

}  // namespace ibx::acm
