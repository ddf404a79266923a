#include "collect/group_reader.h"

#include <set>

#include "wire/pkey.h"
#include "wire/sa_path.h"

namespace ibx {
namespace {

// RFC 4391, section 4
Gid broadcast_gid_of(uint16_t partition) {
  return {0xff12401b00000000 | static_cast<uint64_t>(partition | full_member_bit) << 16, Guid{0xffffffff}};
}

// It sends no SM_Key on purpose: the SA then gives one record for a group, not one for each member.
class GroupReader final : public Task {
 public:
  GroupReader(Engine& engine, std::function<void(BroadcastGroups)> done) : done_(std::move(done)), sa_(engine) {
    for (const uint16_t pkey : engine.port().pkeys) unasked_.insert(partition_of(pkey));
    unasked_.erase(0);
    unasked_.insert(default_partition);
    ask_next();
  }

 private:
  void ask_next() {
    if (unasked_.empty()) return std::exchange(done_, nullptr)(std::move(groups_));
    const uint16_t partition = unasked_.extract(unasked_.begin()).value();
    const auto take = [this, partition](const SaResult<McMemberRecord>& group) {
      if (group) {
        groups_.all.push_back({partition, group->get(McMemberRecord::mtu), group->get(McMemberRecord::rate)});
      } else if (!group.error().no_records()) {
        groups_.failures.push_back(
            {.kind = Failure::Kind::not_run, .reason = group.error().message, .step = Failure::Step::groups});
        unasked_.clear();
      }
      ask_next();
    };
    sa_.get(SaQuery<McMemberRecord>().where(McMemberRecord::mgid, broadcast_gid_of(partition)), take,
            {.resend = Resend::early});
  }

  std::function<void(BroadcastGroups)> done_;
  std::set<uint16_t> unasked_;
  BroadcastGroups groups_;
  SaClient sa_;
};

}  // namespace

std::unique_ptr<Task> start_reading_groups(Engine& engine, std::function<void(BroadcastGroups)> done) {
  return std::make_unique<GroupReader>(engine, std::move(done));
}

}  // namespace ibx
