#include "formats/snapshot/snapshot_part.h"

namespace ibx::snapshot_format {
namespace {

void put_managers(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.managers) return;
  out.put(snapshot.managers->sm_lid);
  out.put_count(snapshot.managers->all.size());
  for (const Manager& manager : snapshot.managers->all) {
    if (out.put_presence(manager.port)) out.put_port(*manager.port);
    if (out.put_presence(manager.info)) out.put_bytes(SmInfo(*manager.info).set(SmInfo::key, 0).bytes);
    out.put_text(manager.why_unknown);
  }
}

void get_managers(PartReader& in, Snapshot& snapshot) {
  Managers& managers = snapshot.managers.emplace();
  managers.sm_lid = in.get<Lid>();
  for (size_t count = in.get_count(sizeof(Manager)); count > 0 && in.ok(); --count) {
    Manager& manager = managers.all.emplace_back();
    if (in.get_flag()) manager.port = in.get_port(snapshot.graph());
    if (in.get_flag()) manager.info = in.get_attribute<SmInfo>().set(SmInfo::key, 0);
    manager.why_unknown = in.get_text();
  }
}

}  // namespace

const StoredPart managers_part{"managers", [](const Parts& parts) { return parts.managers; }, put_managers,
                               get_managers};

}  // namespace ibx::snapshot_format
